#include "proptests/scheduler/search/failures.hpp"

#include <algorithm>
#include <set>

#include "proptests/base/text.hpp"
#include "proptests/scheduler/search/weak_failures.hpp"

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

/// A data race is one on any schedule, and so is left out.
bool needs_no_preemption(const outcome& failure) {
  return failure.end == ending::failed && failure.schedule.choices.empty() &&
         !failure.by_sanitizer && std::ranges::count(failure.found.broken, "data_race") == 0;
}

/// Equal for failures that happen in the same places.
std::string places_of(const finding& found) {
  using reports::stance;
  if (found.assertion) return found.assertion->file + ':' + std::to_string(found.assertion->line);
  const std::vector<reports::standing>& ending = found.trace.ending;
  const bool has_culprit = !ending.empty() && ending.front().stance == stance::at_fault;
  std::set<std::string> places, joins;
  for (const auto& [how, deed] : ending) {
    const reports::stack& calls = found.trace.stack_of(deed);
    if (calls.empty() || (has_culprit && how != stance::at_fault)) continue;
    const reports::frame& top = calls.front();
    const std::string exact = how == stance::goes_round ? top.function
                              : top.line != 0           ? top.file + ':' + std::to_string(top.line)
                                              : top.module + '+' + std::to_string(top.offset);
    // Which of the stuck threads is being joined tells nothing.
    (how == stance::joins ? joins : places).insert(exact);
  }
  if (places.empty()) places = joins;
  return text::joined({places.begin(), places.end()});
}

}  // namespace

bool failure_list::add(std::uint64_t index, outcome found, const reports::origin& origin) {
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
      traced.by_sanitizer ? traced.found.what : places_of(run_.finding_of(traced));
  return text::joined(traced.found.broken) + ':' + place;
}

/// The failure at its simplest and with its trace, or nothing if it does not come again.
std::optional<outcome> failure_list::worked_up(const outcome& found) const {
  if (found.end == ending::undecided) return found;
  // A long schedule is no failure yet, and to tell takes several times as long as it did.
  runner run = run_;
  run.can_be_interrupted = found.end == ending::too_long;
  if (found.end == ending::too_long) {
    std::optional<outcome> hang = as_livelock(run, found.schedule, shrinks_);
    if (hang) return hang;
  }
  outcome again = run.replay(found.schedule);
  if (run.is_interrupted()) return found;
  if (!again.fails_like(found)) return std::nullopt;
  if (shrinks_) {
    // It must not turn into another failure of the list.
    const auto place_of = [&](const token& one) { return kind_and_place(run.replay(one, 1)); };
    const std::string place = tells_apart_ ? place_of(again.schedule) : "";
    again = shrink(run, std::move(again), [&](const token& simpler) {
      return !tells_apart_ || place_of(simpler) == place;
    });
  }
  if (found.end == ending::too_long) return run.replay(again.schedule, again.settled + 24);
  again = run.replay(with_clocks_if_needed(run, again), every_step);
  return again.fails_like(found) ? std::optional(again) : std::nullopt;
}

void failure_list::explain(result& into) const {
  std::map<std::uint64_t, const failure*> in_order;
  for (const auto& [key, one] : firsts_) in_order[one.index] = &one;
  std::set<std::string> places;
  std::size_t count = 0;
  for (const auto& [index, one] : in_order) {
    if (++count > most_failures) {
      into.remarks.push_back("Left out: " +
                             text::counted(in_order.size() - most_failures, "more failure"));
      return;
    }
    const std::optional<outcome> shown = worked_up(one->found);
    if (shown && tells_apart_ && !places.insert(kind_and_place(*shown)).second) continue;
    const outcome& last = shown ? *shown : one->found;
    finding found = run_.finding_of(last);
    found.origin = one->origin;
    found.origin.choices_found = one->found.schedule.choices.size();
    found.origin.choices_left = last.schedule.choices.size();
    found.origin.recurs = shown.has_value();
    if (shown && rests_on_weak_memory(run_, last)) {
      found.advice.push_back(advice::was_not_tried_sequentially);
    }
    if (shown && run_.setup.ends_in_exit && needs_no_preemption(last)) {
      found.advice.push_back(advice::needs_no_preemption);
    }
    into.add(std::move(found));
  }
}

}  // namespace tidypool::scheduler
