#pragma once

// Searches generated programs and their schedules. A failure's attachment is its history, as JSON
// Lines.

#include <tidypool/check/executor.hpp>

#include "proptests/pools/program/program.hpp"
#include "proptests/scheduler/search.hpp"

namespace tidypool::harness {

/// Enough schedules to exhaust the two-task races at two preemptions.
inline constexpr std::uint64_t exhaustive_budget = 5'000'000;

/// The shipped pool. The exhaustive strategy searches the two-task races.
scheduler::result explore_pool(const check::settings&);

/// The same for one program. Its tokens replay through the function above.
scheduler::result explore_pool(const program& only, const check::settings&);

/// `check::executor`, with all that the search knows.
scheduler::result explore_subject(const check::detail::subject&, check::settings);

}  // namespace tidypool::harness
