#include "proptests/base/result.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "proptests/base/packing.hpp"
#include "proptests/base/text.hpp"
#include "proptests/base/verdicts.hpp"

TIDYPOOL_PACKED(tidypool::reports::frame, function, file, line, module, offset);
TIDYPOOL_PACKED(tidypool::reports::deed, thread, text, stack, object);
TIDYPOOL_PACKED(tidypool::reports::step, kind, deed);
TIDYPOOL_PACKED(tidypool::reports::standing, stance, deed);
TIDYPOOL_PACKED(tidypool::reports::shared_object, name, is_numbered, is_in_headline, first_use);
TIDYPOOL_PACKED(tidypool::reports::trace, threads, stacks, objects, steps, ending, remarks);
TIDYPOOL_PACKED(tidypool::reports::section, heading, rows, leads);
TIDYPOOL_PACKED(tidypool::reports::origin, schedule, seed, choices_found, choices_left, recurs);
TIDYPOOL_PACKED(tidypool::reports::finding, broken, why, what, advice, sections, token, origin,
                trace, output, assertion, program, program_in_words, attachment);
TIDYPOOL_PACKED(tidypool::reports::result, findings, summary, caveats, unseen, sections, remarks,
                checked, schedules, behaviours, threads, exhausted, owns_token, marks, tallies);

namespace tidypool::reports {

std::string frame::place() const {
  const auto base_name = [](const std::string& path) { return path.substr(path.rfind('/') + 1); };
  if (!file.empty()) return base_name(file) + (line == 0 ? "" : ':' + std::to_string(line));
  if (!function.empty()) return function;
  std::ostringstream text;
  text << base_name(module) << "+0x" << std::hex << offset;
  return text.str();
}

std::string frame::source() const {
  std::error_code none;
  if (!std::filesystem::is_regular_file(file, none)) return "";
  std::ifstream lines(file);
  std::string text;
  for (unsigned number = 0; number < line; ++number) {
    if (!std::getline(lines, text)) return "";
  }
  text.erase(text.find_last_not_of(" \t\r") + 1);
  return text.erase(0, text.find_first_not_of(" \t"));
}

check::verdict result::verdict() const {
  if (passed()) return check::verdict::pass;
  return findings.front().is_failure() ? check::verdict::fail : check::verdict::undecided;
}

std::vector<std::string> result::broken() const {
  std::vector<std::string> names;
  for (const finding& one : findings) text::add_new(names, one.broken);
  return names;
}

void result::add(finding next) {
  const auto place =
      next.is_failure() ? std::ranges::find_if_not(findings, &finding::is_failure) : findings.end();
  findings.insert(place, std::move(next));
}

void result::count_on(const result& before) {
  schedules += before.schedules;
  behaviours += before.behaviours;
  threads = std::max(threads, before.threads);
  marks |= before.marks;
  text::add_new(unseen, before.unseen);
  std::ranges::transform(tallies, before.tallies, tallies.begin(), std::plus());
}

result undecided(reason why, std::string what) {
  result found;
  found.add({.why = why, .what = std::move(what)});
  return found;
}

finding interrupted_after(std::uint64_t count, std::string_view noun) {
  return {
      .why = reason::interrupted,
      .what = "the search was interrupted; nothing had failed in " + text::counted(count, noun)};
}

std::string packed(const result& found) {
  std::string bytes;
  packing::put(bytes, found);
  return bytes;
}

result unpacked_result(std::string_view bytes) { return packing::take<result>(bytes); }

}  // namespace tidypool::reports
