#include "proptests/command/history_report.hpp"

#include "models/promise.hpp"
#include "proptests/base/text.hpp"

namespace tidypool::command {
namespace {

std::string name_list(std::string_view heading, const std::vector<std::string>& names) {
  if (names.empty()) return "";
  return '\n' + text::paragraph(heading) + text::paragraph(text::joined(names), "    ");
}

}  // namespace

nlohmann::json findings_json(const history::record& log, const std::vector<history::finding>& all) {
  nlohmann::json list = nlohmann::json::array();
  for (const history::finding& one : all) {
    std::vector<std::size_t> lines;
    for (const std::size_t at : one.evidence) {
      if (at >= log.inferred) lines.push_back(log.line_of(at));
    }
    list.push_back({{"promise", one.promise}, {"what", one.what}, {"lines", lines}});
    if (!one.doubt.empty()) list.back()["doubt"] = one.doubt;
  }
  return list;
}

void add_findings(const history::judgement& found, reports::result& into) {
  for (const history::finding& one : found.broken) {
    into.add({.broken = {std::string(one.promise)}, .what = one.what});
  }
  if (found.verdict != check::verdict::undecided) return;
  into.add({.why = reports::reason::incomplete,
            .what = found.owed.empty() ? "the history settles nothing" : found.owed.front().what});
}

std::string scope_of(const reports::result& report) {
  std::vector<std::string> unjudged;
  for (const model::promise_text& promise : model::promises) {
    if (std::ranges::count(report.checked, promise.name) == 0) unjudged.emplace_back(promise.name);
  }
  return name_list("held to:", report.checked) +
         name_list("not judged (waived, or not put to the test):", unjudged);
}

}  // namespace tidypool::command
