#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "models/proof/counted_state.hpp"

namespace tidypool::proof {

// A run that a new pool must be able to take, lest a claim hold only because nothing can happen.
// The solver finds the configuration and the arguments.
struct witness {
  std::string_view vouches_for;  // A promise, or nothing.
  std::string says;
  std::vector<rule> run;
  std::function<truth(const transition&)> goal;  // Of its last step.
};

// One for each rule, each run state and each promise.
std::vector<witness> witnesses();

// A run that ends with this rule. A rule that is in no sample run has to fire in a new pool.
std::vector<rule> run_up_to(rule r);

}  // namespace tidypool::proof
