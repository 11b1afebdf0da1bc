#pragma once

#include "proptests/pools/stress/race.hpp"

namespace tidypool::harness {

/// The driver's side of the `race` extension, for the shipped pool. That has no pause points, so
/// its thread factory and its hooks hold them.
json race_the_pool(const jsonl::value& request);

}  // namespace tidypool::harness
