#pragma once

#include <algorithm>
#include <limits>
#include <string>
#include <vector>

#include "proptests/base/interrupts.hpp"
#include "proptests/base/time_budget.hpp"
#include "proptests/scheduler/process/worker.hpp"
#include "proptests/scheduler/search.hpp"
#include "proptests/scheduler/strategies/strategies.hpp"

namespace tidypool::scheduler {

/// How a worker ended, and its last schedule.
struct outcome {
  bool fails_like(const outcome& other) const {
    return end == other.end && found.broken == other.found.broken &&
           by_sanitizer == other.by_sanitizer;
  }

  ending end;
  /// As far as the log tells it: `runner::finding_of` adds the rest.
  finding found;
  std::string trace;
  bool by_sanitizer;
  bool is_unexplained;
  bool read_clock;
  bool saw_second_thread;
  /// A replay took the steps that its token was made from.
  bool faithful;
  /// It ends in a long run of steps that are all of spins which only another thread could end.
  bool only_spins;
  std::uint64_t settled;
  std::uint64_t marks;
  token schedule;
};

inline constexpr std::uint64_t every_step = std::numeric_limits<std::uint64_t>::max();

/// Runs schedules of one job, each time in a new process.
struct runner {
  const job& work;
  scheduler::setup setup;
  /// For shrinking.
  reports::time_budget time{};
  /// A signal ends a run that gathers no trace, which is then undecided.
  bool can_be_interrupted = false;

  bool is_interrupted() const { return can_be_interrupted && reports::interrupted() != 0; }

  /// For schedules that are known not to end.
  runner briefly() const {
    return {work, setup.with_limit(std::max<std::uint64_t>(setup.step_limit / 25, 2)), time,
            can_be_interrupted};
  }

  /// With `steps_to_trace`, it also gathers the trace and the body's output.
  outcome replay(const token&, std::uint64_t steps_to_trace = 0,
                 matching = matching::by_ordinals) const;
  /// Up to the first failure.
  outcome search(std::shared_ptr<chooser>, const std::string& program) const;
  /// Runs one schedule in this process.
  void debug(const token&) const;

  errand errand_for(const std::string& program, std::shared_ptr<chooser>) const;
  outcome outcome_of(const run_log&, std::string program) const;
  /// Of a schedule that failed or was left undecided, with its names and places.
  finding finding_of(const outcome&) const;
};

/// Removes as many choices as it can from a failure that has been replayed.
outcome shrink(const runner&, outcome failure,
               const std::function<bool(const token&)>& is_acceptable = nullptr);

/// For a schedule that is too long: the same as a livelock, with its trace, if it is one.
std::optional<outcome> as_livelock(const runner&, const token&, bool shrinks);

}  // namespace tidypool::scheduler
