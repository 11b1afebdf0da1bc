#include "proptests/structures/report.hpp"

#include <algorithm>
#include <map>

#include "proptests/base/text.hpp"
#include "proptests/structures/run.hpp"

namespace tidypool::structures {
namespace {

std::string on_one_line(const std::string& words) {
  return text::clipped(text::printable(words), 60);
}

/// A row of the table of calls.
struct entry {
  unsigned thread;
  std::string text;
  bool is_whole = false;  // Nothing else began or returned during its call.
  bool is_blamed = false;
};

std::vector<entry> entries_of(const reports::finding& found) {
  std::vector<entry> all;
  std::map<unsigned, std::size_t> open;  // From a thread to the row of its call.
  int calls = -1;                        // The first is the constructor.
  for (const auto& [kind, deed] : found.trace.steps) {
    if (kind == reports::step_kind::call) {
      const bool is_blamed =
          calls >= 0 && found.attachment.find(static_cast<char>(calls)) != std::string::npos;
      open[deed.thread] = all.size();
      all.push_back({deed.thread, deed.text + " ...", false, is_blamed});
      ++calls;
    } else if (kind == reports::step_kind::result && open[deed.thread] + 1 == all.size()) {
      all.back().text.replace(all.back().text.size() - 4, 4,
                              deed.text.empty() ? "" : " -> " + deed.text);
      all.back().is_whole = true;
    } else if (kind == reports::step_kind::result) {
      const bool is_blamed = std::exchange(all[open[deed.thread]].is_blamed, false);
      all.push_back({deed.thread, deed.text.empty() ? "... returns" : "... -> " + deed.text, false,
                     is_blamed});
    }
  }
  if (!all.empty()) all.erase(all.begin());
  return all;
}

/// Leaves out the middle of a long run of one thread's calls.
std::vector<entry> shortened(const std::vector<entry>& all) {
  constexpr std::size_t kept = 4;
  std::vector<entry> fewer;
  for (std::size_t first = 0, end = 0; first < all.size(); first = end) {
    end = first + 1;
    while (end < all.size() && all[end].is_whole && all[end].thread == all[first].thread) ++end;
    const std::size_t left_out = end - first > 3 * kept ? end - first - 2 * kept : 0;
    for (std::size_t at = first; at < end; ++at) {
      if (left_out > 0 && at == first + kept) {
        fewer.push_back({all[at].thread, '(' + text::counted(left_out, "more call") + ')'});
        at += left_out;
      }
      fewer.push_back(all[at]);
    }
  }
  return fewer;
}

}  // namespace

std::string shown(const any_result& result) { return on_one_line(result.shown()); }

std::string in_words(const ordering& found, bool was_contested) {
  const made_call& first = *found.culprits.front();
  std::string what = describe(*first.kind, first.arguments);
  if (was_contested) what.insert(0, name_of_thread(first.thread) + "'s ");
  if (first.is_open()) {
    what += !first.kind->has_guard ? " never returns, and has no guard that would let it wait"
                                   : " never returns, though its guard holds";
  } else {
    std::vector<std::string> instead(found.instead.size());
    std::ranges::transform(found.instead, instead.begin(), on_one_line);
    if (was_contested) what.insert(0, "no order of the calls explains ");
    what += first.kind->has_result ? " -> " + shown(*first.result)
            : was_contested        ? ""
                                   : " returns";
    what += ", where the model " + text::joined(instead, " or ");
    if (first.kind->excuses(*first.result)) what += ", and no other call overlaps it";
  }
  return was_contested ? what
                       : "even one call at a time, the structure and its model disagree: " + what;
}

reports::section calls_in(const reports::finding& found) {
  const std::vector<entry> entries = shortened(entries_of(found));
  std::map<unsigned, std::size_t> columns;
  for (const entry& each : entries) columns[each.thread];
  reports::section table{.leads = true};
  if (entries.empty()) return table;
  table.rows.emplace_back();
  for (auto& [thread, column] : columns) {
    column = table.rows.front().size();
    table.rows.front().push_back(found.trace.threads.at(thread));
  }
  for (const entry& each : entries) {
    text::row& cells = table.rows.emplace_back(columns.size());
    cells[columns[each.thread]] = each.text;
    if (each.is_blamed) cells.emplace_back("<- no order explains this");
  }
  return table;
}

reports::section overlaps_in(const reports::result& found, const any_structure& spec) {
  constexpr unsigned most_columns = 6;
  const unsigned count = spec.calls.size();
  reports::section table{"schedules in which two calls overlapped:"};
  for (unsigned first = 0; first < count; first += most_columns) {
    const unsigned end = std::min(first + most_columns, count);
    table.rows.push_back({""});
    for (unsigned one = first; one < end; ++one) table.rows.back().push_back(spec.calls[one]->name);
    for (unsigned one = first; one < count; ++one) {
      text::row& cells = table.rows.emplace_back(text::row{spec.calls[one]->name});
      for (unsigned other = first; other < std::min(end, one + 1); ++other) {
        cells.push_back(may_overlap(*spec.calls[one], *spec.calls[other])
                            ? text::grouped(found.tallies[overlap_tally(one, other)])
                            : "-");
      }
    }
  }
  return table;
}

}  // namespace tidypool::structures
