#include "proptests/command/evidence_table.hpp"

#include <algorithm>

#include "proptests/base/table.hpp"
#include "proptests/base/text.hpp"
#include "proptests/base/verdicts.hpp"

namespace tidypool::command {
namespace {

constexpr std::string_view no_evidence = "-";

bool lists(const std::vector<std::string>& names, std::string_view name) {
  return std::ranges::count(names, name) > 0;
}

std::string cell_of(const part& column, const model::promise_text& promise,
                    const shared_options& shared) {
  if (lists(column.found.broken(), promise.name)) return "BROKEN";
  if (lists(shared.ignore, promise.name)) return "ignored";
  // A check that did not pass vouches for nothing.
  const bool vouches = column.found.passed() && column.evidence.contains(promise.id);
  return vouches ? column.evidence.at(promise.id) : std::string(no_evidence);
}

std::string legend(const std::vector<part>& parts) {
  std::vector<text::row> rows{
      {"proved", "by induction, for any sizes and any number of tasks"},
      {"exhausted", "in every case within the bounds below"},
      {"sampled", "not broken in a sample; a number counts the runs that put it to the test"},
      {std::string(no_evidence), "this check says nothing of it"}};
  for (const part& each : parts) {
    for (const std::string& note : each.notes) rows.push_back({"bounds", note});
  }
  return text::table(std::move(rows));
}

}  // namespace

bool stands(const proof::evidence& claim, reports::result& found) {
  if (claim.strength == proof::strength::broken) {
    found.add({.broken = {claim.subject}, .what = claim.detail});
  } else if (claim.strength == proof::strength::unknown) {
    found.add({.why = reports::reason::incomplete, .what = claim.subject + ": " + claim.detail});
  }
  return claim.strength == proof::strength::proved;
}

outcome evidence_table(const std::vector<part>& parts, const shared_options& shared) {
  outcome result;
  reports::result& report = result.found;
  std::vector<text::row> rows{{"promise"}};
  for (const part& column : parts) {
    for (const reports::finding& each : column.found.findings) report.add(each);
    result.text += column.text;
    rows.front().push_back(column.heading);
    result.fields["checks"][column.heading] = to_string(column.found.verdict());
  }
  for (const model::promise_text& promise : model::promises) {
    const std::string name(promise.name);
    text::row& cells = rows.emplace_back(text::row{name});
    bool has_evidence = false;
    for (const part& column : parts) {
      cells.push_back(cell_of(column, promise, shared));
      if (cells.back() == no_evidence) continue;
      result.fields["promises"][name][column.heading] = cells.back();
      has_evidence = true;
    }
    if (has_evidence && !lists(report.broken(), name) && !lists(shared.ignore, name)) {
      report.checked.push_back(name);
    }
  }
  const std::string summary = report.passed()
                                  ? "the model is proved, and the shipped pool is tested against it"
                              : report.broken().empty() ? "a check above did not finish"
                                                        : text::joined(report.broken());
  result.text += "\n" + text::verdict_word(report.verdict()) + ": " + summary + " (seed " +
                 std::to_string(shared.seed) + ")\n\n" + legend(parts) + "\n" +
                 text::table(std::move(rows));
  return result;
}

}  // namespace tidypool::command
