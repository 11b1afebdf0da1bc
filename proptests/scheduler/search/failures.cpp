#include "proptests/scheduler/search/failures.hpp"

#include <algorithm>
#include <functional>
#include <iterator>
#include <set>

#include "proptests/base/text.hpp"
#include "proptests/base/verdicts.hpp"
#include "proptests/scheduler/trace/trace_view.hpp"
#include "proptests/scheduler/trace/verdict.hpp"

namespace tidypool::scheduler {
namespace {

constexpr std::size_t most_failures = 50;

/// A token holds the clocks only if it must, so that the same seed gives the same token.
token with_clocks_if_needed(const runner& run, const outcome& failure) {
  token schedule = failure.schedule;
  if (!failure.read_clock) return schedule;
  runner later = run;
  for (const std::uint32_t seconds : {7, 100'003}) {
    for (std::uint32_t& epoch : later.setup.epochs) epoch += seconds;
    const outcome again = later.replay(failure.schedule);
    if (!again.fails_like(failure) || !again.faithful) schedule.epochs = run.setup.epochs;
  }
  return schedule;
}

std::string shrinking(const outcome& found, const outcome& shown) {
  const std::size_t before = found.schedule.choices.size(), after = shown.schedule.choices.size();
  if (after >= before) return "";
  return ", shrunk from " + text::counted(before, "choice") + " to " + std::to_string(after);
}

/// What is undecided stands behind any failure.
result together(std::vector<result> parts) {
  const auto fails = [](const result& one) { return one.report.verdict == check::verdict::fail; };
  // Under clang, libstdc++ 12's stable_partition draws a warning of deprecation.
  std::vector<result> undecided;
  std::ranges::remove_copy_if(parts, std::back_inserter(undecided), fails);
  std::erase_if(parts, std::not_fn(fails));
  parts.insert(parts.end(), undecided.begin(), undecided.end());
  result all = parts.front();
  for (const result& next : std::span(parts).subspan(1)) {
    all.report.text += '\n' + next.report.text;
    text::add_new(all.report.broken, next.report.broken);
  }
  return all;
}

}  // namespace

bool failure_list::add(std::uint64_t index, outcome found, const std::string& origin) {
  const bool goes_on = tells_apart_ && found.end != ending::undecided;
  const runner again = found.end == ending::too_long ? run_.briefly() : run_;
  const std::string key = goes_on ? kind_and_place(again.replay(found.schedule, 1)) : "";
  const auto known = firsts_.find(key);
  if (known == firsts_.end() || index < known->second.index) {
    firsts_.insert_or_assign(key, failure{index, std::move(found), origin});
  }
  return goes_on;
}

std::uint64_t failure_list::first_index() const {
  const auto index_of = [](const auto& keyed) { return keyed.second.index; };
  return index_of(*std::ranges::min_element(firsts_, {}, index_of));
}

std::string failure_list::kind_and_place(const outcome& traced) const {
  const std::string place =
      traced.by_sanitizer ? traced.message : trace_view(traced.trace, {}).where();
  return text::joined(traced.broken) + ':' + place;
}

/// The failure at its simplest and with its trace, or nothing if it does not come again.
std::optional<outcome> failure_list::worked_up(const outcome& found) const {
  if (found.end == ending::undecided) return found;
  if (found.end == ending::too_long) {
    std::optional<outcome> hang = as_livelock(run_, found.schedule, shrinks_);
    if (hang) return hang;
  }
  outcome again = run_.replay(found.schedule);
  if (!again.fails_like(found)) return std::nullopt;
  if (shrinks_) {
    // It must not turn into another failure of the list.
    const auto place_of = [&](const token& one) { return kind_and_place(run_.replay(one, 1)); };
    const std::string place = tells_apart_ ? place_of(again.schedule) : "";
    again = shrink(run_, std::move(again), [&](const token& simpler) {
      return !tells_apart_ || place_of(simpler) == place;
    });
  }
  if (found.end == ending::too_long) return run_.replay(again.schedule, again.settled + 24);
  again = run_.replay(with_clocks_if_needed(run_, again), every_step);
  return again.fails_like(found) ? std::optional(again) : std::nullopt;
}

result failure_list::explain() const {
  std::map<std::uint64_t, const failure*> in_order;
  for (const auto& [key, one] : firsts_) in_order[one.index] = &one;
  std::vector<result> parts;
  std::set<std::string> places;
  std::size_t count = 0;
  for (const auto& [index, one] : in_order) {
    if (++count > most_failures) break;
    const std::optional<outcome> shown = worked_up(one->found);
    if (!shown) {
      parts.push_back(recount(one->found, run_.work,
                              one->origin +
                                  "; it did not fail again alone, so the body depends on more than "
                                  "its schedule, and the token may not replay it"));
    } else if (!tells_apart_ || places.insert(kind_and_place(*shown)).second) {
      parts.push_back(recount(*shown, run_.work, one->origin + shrinking(one->found, *shown)));
    }
  }
  result all = together(std::move(parts));
  if (count > most_failures) {
    add_remark(all.report,
               "Left out: " + text::counted(in_order.size() - most_failures, "more failure"));
  }
  return all;
}

}  // namespace tidypool::scheduler
