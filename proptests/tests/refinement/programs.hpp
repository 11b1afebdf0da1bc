#pragma once

#include <cstdint>

#include "proptests/scheduler/search.hpp"

namespace tidypool::refinement {

// Runs generated programs on a watched pool, each under one schedule, until one fails.
scheduler::result watch_programs(std::uint64_t schedules);

// Every schedule within two preemptions of a program in which both shortcuts apply.
scheduler::result watch_both_shortcuts();

}  // namespace tidypool::refinement
