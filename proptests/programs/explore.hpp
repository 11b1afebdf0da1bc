// Searches the interleavings of the shipped pool. See docs/testing.md.
#pragma once

#include <cstdint>
#include <string>

#include "proptests/programs/program.hpp"
#include "proptests/scheduler/search.hpp"

namespace tidypool::programs {

// Enough schedules to exhaust the two-task races at two preemptions.
inline constexpr std::uint64_t race_budget = 5'000'000;

// Samples generated programs and their schedules, and shrinks both on a failure. The exhaustive
// strategy searches the two-task races. A failure's attachment is its history, as JSON Lines.
scheduler::result explore(const check::settings& how, std::string replay_command = {});

// The same for one program. Its tokens replay through the function above.
scheduler::result explore(const program& only, const check::settings& how);

}  // namespace tidypool::programs
