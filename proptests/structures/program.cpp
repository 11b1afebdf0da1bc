#include "proptests/structures/program.hpp"

#include <algorithm>
#include <array>
#include <span>
#include <tidypool/check/key.hpp>

#include "proptests/base/text.hpp"

namespace tidypool::structures {
namespace {

// Tokens hold these bytes: the mark, and then three for each run of equal calls. They are its kind,
// its phase, thread and key in two, two and four bits, and its length less one.
constexpr char format_mark = 'S';

/// Stable, and quick on what is nearly in order.
template <class Field>
void sort_by(Field call::* field, std::span<call> calls) {
  for (auto next = calls.begin(); next != calls.end(); ++next) {
    std::rotate(std::ranges::upper_bound(calls.begin(), next, (*next).*field, {}, field), next,
                next + 1);
  }
}

/// A long run of one kind of call is given by its ends.
std::string listed(const std::vector<std::pair<unsigned, std::string>>& calls) {
  constexpr std::size_t longest_run = 4;
  std::vector<std::string> parts;
  for (std::size_t first = 0, end = 0; first < calls.size(); first = end) {
    while (end < calls.size() && calls[end].first == calls[first].first) ++end;
    const bool are_equal = std::all_of(&calls[first], &calls[end - 1] + 1,
                                       [&](const auto& each) { return each == calls[first]; });
    if (end - first <= (are_equal ? 2 : longest_run)) end = first + 1;
    std::string& part = parts.emplace_back(calls[first].second);
    if (end - first == 1) continue;
    if (!are_equal) part += " to " + calls[end - 1].second;
    part += " (" + text::counted(end - first, "call") + ')';
  }
  return text::joined(parts);
}

}  // namespace

bool has_contest(const program& p) {
  return std::ranges::count(p, phase::contest, &call::phase) > 0;
}

void tidy(program& p) {
  sort_by(&call::phase, p);
  const auto contest = std::ranges::equal_range(p, phase::contest, {}, &call::phase);
  if (std::ranges::all_of(contest,
                          [&](const call& c) { return c.thread == contest.front().thread; })) {
    for (call& each : p) each.phase = phase::before;
  }
  std::array<std::optional<unsigned>, most_threads> numbers;
  for (unsigned seen = 0; call & each : p) {
    std::optional<unsigned>& number = numbers.at(each.thread);
    if (!number) number = seen++;
    each.thread = *number;
  }
  if (has_contest(p)) sort_by(&call::thread, contest);
}

bool suits(const program& p, const any_structure& spec) {
  std::array<const std::string*, most_threads> roles{};
  for (const call& each : p) {
    if (each.kind >= spec.calls.size() || each.phase > phase::after) return false;
    const any_call& kind = *spec.calls[each.kind];
    if (each.key > check::key::most || (each.key != 0) != kind.takes_key) return false;
    if (!kind.role) continue;
    if (roles[each.thread] == nullptr) roles[each.thread] = &*kind.role;
    for (unsigned thread = 0; thread < most_threads; ++thread) {
      const bool plays_it = roles[thread] != nullptr && *roles[thread] == *kind.role;
      if (plays_it != (thread == each.thread)) return false;
    }
  }
  program tidied = p;
  tidy(tidied);
  return p.size() <= most_calls && tidied == p;
}

bool may_overlap(const any_call& one, const any_call& other) {
  return !one.role || one.role != other.role;
}

std::vector<call_arguments> arguments_of(const program& p, const any_structure& spec) {
  std::vector<call_arguments> all;
  all.reserve(p.size());
  for (int values = 0; const call& each : p) {
    all.push_back({static_cast<int>(each.key), spec.calls[each.kind]->takes_value ? ++values : 0});
  }
  return all;
}

std::string encode(const program& p) {
  std::string bytes{format_mark};
  for (std::size_t first = 0, end = 0; first < p.size(); first = end) {
    while (end < p.size() && p[end] == p[first]) ++end;
    const auto [kind, thread, key, when] = p[first];
    bytes += static_cast<char>(kind);
    bytes += static_cast<char>(static_cast<unsigned>(when) << 6 | thread << 4 | key);
    bytes += static_cast<char>(end - first - 1);
  }
  return bytes;
}

std::optional<program> decode(std::string_view bytes, const any_structure& spec) {
  if (!bytes.starts_with(format_mark) || bytes.size() % 3 != 1) return std::nullopt;
  const auto byte = [&](std::size_t at) -> unsigned {
    return static_cast<unsigned char>(bytes[at]);
  };
  program p;
  for (std::size_t at = 1; at < bytes.size() && p.size() <= most_calls; at += 3) {
    const unsigned fields = byte(at + 1);
    p.insert(p.end(), byte(at + 2) + 1,
             {byte(at), fields >> 4 & 3, fields & 15, static_cast<phase>(fields >> 6)});
  }
  return suits(p, spec) ? std::optional(std::move(p)) : std::nullopt;
}

std::string name_of_thread(unsigned thread) {
  return std::string("thread ") + static_cast<char>('A' + thread);
}

std::string describe(const any_call& kind, call_arguments given) {
  std::vector<std::string> arguments;
  if (kind.takes_key) arguments.push_back(std::to_string(given.key));
  if (kind.takes_value) arguments.push_back(std::to_string(given.value));
  return text::printable(kind.name) + '(' + text::joined(arguments) + ')';
}

std::string describe(const program& p, const any_structure& spec) {
  const std::vector<call_arguments> arguments = arguments_of(p, spec);
  std::vector<std::string> parts;
  for (std::size_t at = 0; at < p.size();) {
    const call& first = p[at];
    std::vector<std::pair<unsigned, std::string>> calls;
    for (; at < p.size() && p[at].phase == first.phase && p[at].thread == first.thread; ++at) {
      calls.emplace_back(p[at].kind, describe(*spec.calls[p[at].kind], arguments[at]));
    }
    const bool follows = &first != p.data();
    const bool is_beside =
        follows && (&first)[-1].phase == phase::contest && first.phase == phase::contest;
    std::string& part = parts.emplace_back(is_beside ? " | " : follows ? "; then " : "");
    part.append(1, static_cast<char>('A' + first.thread)).append(": ").append(listed(calls));
  }
  return p.empty() ? "no calls" : text::joined(parts, "");
}

}  // namespace tidypool::structures
