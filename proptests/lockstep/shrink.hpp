#pragma once

#include "proptests/lockstep/run.hpp"

namespace tidypool::lockstep {

/// A scenario that ends at the step where it fails.
struct counterexample {
  lockstep::scenario scenario;
  failure fault;
};

struct shrinking {
  counterexample smallest;
  bool repeats = true;   // If not, `smallest` is the original, which passed when it was run again.
  bool finished = true;  // If not, the time ran out.
};

/// Looks for a shorter and plainer scenario that fails in the same way, within the executor's
/// abilities. What it returns has failed under `settings` as they are given.
shrinking shrink(counterexample, executor&, const run_settings& settings);

}  // namespace tidypool::lockstep
