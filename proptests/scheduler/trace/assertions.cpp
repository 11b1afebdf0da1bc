#include "proptests/scheduler/trace/assertions.hpp"

#include <algorithm>
#include <sstream>

#include "proptests/base/text.hpp"
#include "proptests/scheduler/trace/patterns.hpp"

namespace tidypool::scheduler {
namespace {

/// How one framework prints a failure, and which groups of that hold what.
struct style {
  const char* pattern;
  std::size_t file, line, words;
};

constexpr style styles[] = {
    // GoogleTest and Catch2 go on up to a blank line or their next heading.
    {"^(.+):([0-9]+): Failure\n((([^[\n].*)\n){0,6})", 1, 2, 3},
    {"^(.+):([0-9]+): FAILED:\n((.+\n){0,4})", 1, 2, 3},
    {"^(.+):([0-9]+): (FATAL )?ERROR: (.+(\n  values: .+)?)", 1, 2, 4},     // doctest
    {"^(.+)\\(([0-9]+)\\): (fatal )?error: in \"[^\"]*\": (.+)", 1, 2, 4},  // Boost.Test
    {"^(.+):([0-9]+):[FE]:[^:]*:[^:]*:[0-9]+: (.+)", 1, 2, 3},              // Check
    {"^([^:\n]*:)?ERROR:([^:\n]+):([0-9]+):[^ ]* (.+)", 2, 3, 4},           // GLib
    {"^[^ ]+: (.+):([0-9]+): .*: (Assertion .* failed)\\.", 1, 2, 3},       // glibc
    {"^thread .* panicked at (.+):([0-9]+):[0-9]+:\n(.*(\n +(left|right): .*){0,2})", 1, 2, 3},
    {"^thread .* panicked at '(.*(\n .*){0,2})', (.+):([0-9]+):[0-9]+$", 3, 4, 1},  // Before 1.73.
};

std::string on_one_line(const std::string& lines) {
  std::istringstream text(lines);
  std::vector<std::string> words;
  for (std::string word; text >> word;) words.push_back(word);
  return text::clipped(text::joined(words, " "), 240);
}

}  // namespace

std::optional<failed_assertion> assertion_in(std::string output) {
  std::ranges::replace(output, '\0', ' ');
  std::optional<failed_assertion> first;
  std::size_t earliest = std::string::npos;
  for (const style& each : styles) {
    const auto found = all_matches(each.pattern, output);
    if (found.empty() || output.find(found[0][0]) >= earliest) continue;
    earliest = output.find(found[0][0]);
    first = {{.file = found[0][each.file]}, on_one_line(found[0][each.words])};
    text::read_number(found[0][each.line], first->place.line);
  }
  return first;
}

}  // namespace tidypool::scheduler
