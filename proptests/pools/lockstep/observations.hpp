#pragma once

#include <set>

#include "models/promise.hpp"
#include "proptests/pools/program/program.hpp"

namespace tidypool::harness {

using promise_set = std::set<model::promise>;

// Lock step judges by equality with the model, which asks more than the promises do. These two
// only say what an agreement or a difference means in the promises' terms.

/// The promises that a step put to the test, given the fields that were compared around it.
promise_set promises_at_stake(const step&, const observation& before, const observation& after);

struct disagreement {
  const scenario& whole;
  std::size_t step_number;  // From 1.
  const observation& before;
  const observation& expected;
  const observation& seen;
};

/// The promises that a difference breaks. None, if it only departs from the rules.
promise_set promises_broken(const disagreement&);

}  // namespace tidypool::harness
