#include "proptests/tests/fuzz/mutate.hpp"

#include <algorithm>
#include <array>
#include <random>
#include <string_view>
#include <vector>

namespace tidypool::fuzz {
namespace {

using piece_list = std::vector<std::string_view>;

constexpr auto awkward_values = std::to_array<std::string_view>({"0",
                                                                 "1",
                                                                 "2",
                                                                 "3",
                                                                 "-1",
                                                                 "2147483647",
                                                                 "4294967296",
                                                                 "9223372036854775807",
                                                                 "-9223372036854775808",
                                                                 "18446744073709551615",
                                                                 "1.5",
                                                                 "1e999",
                                                                 "null",
                                                                 "true",
                                                                 "false",
                                                                 "[]",
                                                                 "[1,1]",
                                                                 "{}",
                                                                 R"("")",
                                                                 R"("other")",
                                                                 R"("error")",
                                                                 R"("\u001b\u0000<script>")"});

// The strings, numbers and literals that follow a colon, or that stand in a list.
piece_list values_in(std::string_view text) {
  piece_list values;
  for (std::size_t at = 0; at < text.size();) {
    const std::size_t end = std::min(text.find_first_of("{}[]:,\n", at), text.size());
    if (end > at && !text.substr(end).starts_with(':')) values.push_back(text.substr(at, end - at));
    at = end + 1;
  }
  return values;
}

// Each object with the comma or newline after it.
piece_list objects_in(std::string_view text) {
  piece_list objects;
  std::vector<std::size_t> open;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '{') open.push_back(at);
    if (text[at] != '}' || open.empty()) continue;
    const bool is_field = open.back() > 0 && text[open.back() - 1] == ':';
    if (!is_field) objects.push_back(text.substr(open.back(), at + 2 - open.back()));
    open.pop_back();
  }
  return objects;
}

}  // namespace

std::string mutated_json(std::string text, unsigned seed) {
  std::mt19937 random(seed);
  const auto any_of = [&](const auto& all) { return all[random() % all.size()]; };
  const auto how = random() % 8;
  const piece_list pieces = how < 5 ? values_in(text) : objects_in(text);
  if (pieces.empty()) return text;

  const std::string_view victim = any_of(pieces);
  std::string replacement(how < 3 ? any_of(awkward_values) : any_of(pieces));
  if (how == 6) replacement += victim;
  if (how == 7) replacement.clear();
  return text.replace(victim.data() - text.data(), victim.size(), replacement);
}

}  // namespace tidypool::fuzz
