// Searches the interleavings of the shipped pool. See docs/testing.md.
#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "models/promise.hpp"
#include "proptests/programs/program.hpp"
#include "proptests/scheduler/search.hpp"

namespace tidypool::programs {

// Enough schedules to exhaust the two-task races at two preemptions.
inline constexpr std::uint64_t race_budget = 5'000'000;

// What those races put to the test. They have no bounded queue, no wait_idle and no two tasks
// queued.
inline constexpr std::array promises_in_races{model::promise::no_task_lost,
                                              model::promise::runs_at_most_once,
                                              model::promise::refused_never_runs,
                                              model::promise::no_admission_after_shutdown,
                                              model::promise::terminated_means_no_workers,
                                              model::promise::terminates,
                                              model::promise::terminated_once,
                                              model::promise::state_only_advances,
                                              model::promise::shutdown_spares_tasks,
                                              model::promise::stop_interrupts_tasks,
                                              model::promise::within_max_size,
                                              model::promise::queue_is_served};

// Samples generated programs and their schedules, and shrinks both on a failure. The exhaustive
// strategy searches the two-task races. A failure's attachment is its history, as JSON Lines.
scheduler::result explore(const check::settings& how, std::string replay_command = {});

// The same for one program. Its tokens replay through the function above.
scheduler::result explore(const program& only, const check::settings& how);

}  // namespace tidypool::programs
