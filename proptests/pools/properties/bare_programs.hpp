#pragma once

// Submits against a shutdown on the shipped pool, with no history kept. Threads then meet only
// inside the pool, which leaves few enough traces to exhaust with no bound on preemptions. It is
// all in this header, so that an instrumented test has it instrumented too.

#include <array>
#include <thread>
#include <tidypool/thread_pool.hpp>

#include "proptests/scheduler/search.hpp"

namespace tidypool::harness {

/// What `submits_against_shutdown` holds the pool to. A hang is a deadlock.
inline constexpr std::array<std::string_view, 4> promises_of_a_bare_program{
    "no_task_lost", "runs_at_most_once", "refused_never_runs", "terminates"};

inline void submits_against_shutdown(std::size_t workers, bool now) {
  thread_pool pool({.core_size = workers});
  std::array<bool, 2> accepted{};
  std::array<int, 2> runs{};
  std::vector<tidypool::task> handed_back;
  std::thread closer([&] { now ? void(handed_back = pool.shutdown_now()) : pool.shutdown(); });
  for (std::size_t which = 0; which < runs.size(); ++which) {
    const receipt given = pool.try_execute([&runs, which] { ++runs[which]; });
    accepted[which] = given.outcome == admission::accepted;
  }
  closer.join();
  pool.await_termination();
  for (const tidypool::task& each : handed_back) each();
  for (std::size_t which = 0; which < runs.size(); ++which) {
    if (runs[which] == (accepted[which] ? 1 : 0)) continue;
    const char* const broken = !accepted[which]   ? "refused_never_runs"
                               : runs[which] == 0 ? "no_task_lost"
                                                  : "runs_at_most_once";
    scheduler::fail({broken},
                    "a task was run or handed back " + std::to_string(runs[which]) + " times");
  }
}

/// Against `shutdown` and against `shutdown_now`.
inline reports::result exhaust_bare_programs(std::size_t workers) {
  // Each of the pool's tries of a lock is followed by others until it has the lock.
  const check::settings how{.schedules = 100'000'000,
                            .strategy = check::strategy::exhaustive,
                            .preemptions = check::unbounded,
                            .allowance = {.retries = 0}};
  return scheduler::search(
      {.body = [&](std::string_view) { submits_against_shutdown(workers, check::choose(2) == 1); }},
      how);
}

}  // namespace tidypool::harness
