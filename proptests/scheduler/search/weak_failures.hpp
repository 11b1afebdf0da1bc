#pragma once

#include "proptests/scheduler/search/runner.hpp"

namespace tidypool::scheduler {

/// Whether the schedule has an old value or a weak exchange that fails for no reason, and does not
/// fail alike without them.
bool rests_on_weak_memory(const runner&, const outcome& failure);

/// Runs the search again with sequential memory, and says how that ends.
advice search_sequentially(runner, check::settings, const token* guide);

}  // namespace tidypool::scheduler
