#include "proptests/suites/dealer.hpp"

#include <algorithm>

namespace tidypool::suites {
namespace {

using namespace std::chrono_literals;

/// For a test, if the user has set no budget.
constexpr std::uint64_t usual_schedules = 1'000;
constexpr milliseconds usual_time = 5s;

constexpr std::uint64_t endless = std::uint64_t{1} << 48;
/// A test that only repeats itself still gets this much of what a lively one gets.
constexpr double least_novelty = 0.02;

milliseconds part_of(milliseconds whole, double part) {
  return std::max(std::chrono::floor<milliseconds>(whole * std::min(part, 1.0)), 1ms);
}

}  // namespace

std::optional<turn> dealer::next(milliseconds left, unsigned jobs,
                                 const std::function<bool(std::size_t)>& may_run) {
  std::optional<turn> chosen;
  if (left > 0ms) chosen = within(left, jobs, may_run);
  for (std::size_t test = 0; left == 0ms && !chosen && test < tests_.size(); ++test) {
    if (const auto its = without_limit(test); its && may_run(test)) chosen = its;
  }
  if (chosen) tests_[chosen->test].stage = stage::running;
  return chosen;
}

void dealer::record(const turn& taken, const yield& got) {
  record_of_test& one = tests_[taken.test];
  one.spent += got.took;
  if (taken.round == 0) {
    ++one.first_tries;
    one.cost = got.schedules > 0 ? got.took : taken.time;
    one.stage = got.schedules > 0 ? stage::sampling : stage::unfinished;
    return;
  }
  ++one.rounds;
  one.schedules += got.schedules;
  if (got.schedules == 0) one.cost = 2 * std::max(one.cost, taken.time);
  if (got.schedules > 0) {
    one.novelty =
        std::clamp(static_cast<double>(got.behaviours) / static_cast<double>(got.schedules),
                   least_novelty, 1.0);
  }
  const bool has_all = terms_.schedules != 0 && one.schedules >= terms_.schedules;
  one.stage = has_all || terms_.is_exhaustive ? stage::done : stage::sampling;
}

void dealer::take_back(const turn& taken) {
  tests_[taken.test].stage = taken.round == 0 ? stage::fresh : stage::sampling;
}

std::size_t dealer::count(stage wanted) const {
  return std::ranges::count(tests_, wanted, &record_of_test::stage);
}

std::optional<turn> dealer::without_limit(std::size_t test) const {
  const record_of_test& one = tests_[test];
  const bool is_usual = terms_.schedules == 0;
  const milliseconds time = is_usual ? usual_time : 0ms;
  if (one.stage == stage::fresh) return turn{test, 0, 1, time};
  if (one.stage != stage::sampling || one.rounds > 0) return std::nullopt;
  return turn{test, 1, is_usual ? usual_schedules : terms_.schedules, time};
}

// First every test gets an equal share for one schedule. Then the turn goes to the test that has
// had the least time for what it shows.
std::optional<turn> dealer::within(milliseconds left, unsigned jobs,
                                   const std::function<bool(std::size_t)>& may_run) const {
  const auto due = [&](std::size_t test) {
    const record_of_test& one = tests_[test];
    return std::pair(one.rounds > 0, static_cast<double>(one.spent.count()) / one.novelty);
  };
  std::optional<std::size_t> best;
  for (std::size_t test = 0; test < tests_.size(); ++test) {
    const record_of_test& one = tests_[test];
    if (one.stage == stage::fresh && may_run(test)) {
      const milliseconds share =
          part_of(left, jobs / static_cast<double>(tests_.size() - count(stage::done)));
      return turn{test, 0, 1, std::min(std::max(share, 100ms), left)};
    }
    if (one.stage == stage::sampling && one.cost < left && (!best || due(test) < due(*best)) &&
        may_run(test))
      best = test;
  }
  if (const std::optional<turn> again = second_try(left, jobs, may_run)) return again;
  return best ? std::optional(sample(*best, left, jobs)) : std::nullopt;
}

// Tests that were too slow for their share get one more try, in half of what is left between them.
// A test that hangs gets no more than that while any other could use the time.
std::optional<turn> dealer::second_try(milliseconds left, unsigned jobs,
                                       const std::function<bool(std::size_t)>& may_run) const {
  const bool others_wait = count(stage::sampling) + count(stage::running) > 0;
  const auto slow = static_cast<double>(std::max<std::size_t>(count(stage::unfinished), 1));
  const milliseconds share = part_of(part_of(left, jobs / slow), others_wait ? 0.5 : 1);
  for (std::size_t test = 0; test < tests_.size(); ++test) {
    const record_of_test& one = tests_[test];
    const bool is_due = one.stage == stage::unfinished && (one.first_tries == 1 || !others_wait);
    if (is_due && 2 * share > 3 * one.cost && may_run(test)) return turn{test, 0, 1, share};
  }
  return std::nullopt;
}

// A turn takes half of the test's share, so that the rest can follow what the turns show.
turn dealer::sample(std::size_t test, milliseconds left, unsigned jobs) const {
  const record_of_test& one = tests_[test];
  double all = 0;
  for (const record_of_test& other : tests_) {
    if (other.stage == stage::sampling || other.stage == stage::running) all += other.novelty;
  }
  const milliseconds share = part_of(left, jobs * one.novelty / all);
  const std::uint64_t allowed = terms_.schedules == 0 ? endless : terms_.schedules - one.schedules;
  if (terms_.is_exhaustive) return {test, 1, allowed, share};
  const milliseconds time =
      std::max(std::min<milliseconds>(share / 2, 10s), one.cost * 3 / 2 + 1ms);
  return {test, one.rounds + 1, std::min(allowed, std::max(usual_schedules, 8 * one.schedules)),
          std::min(time, left)};
}

}  // namespace tidypool::suites
