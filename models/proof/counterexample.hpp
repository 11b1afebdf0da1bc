#pragma once

#include <string>

#include "models/proof/obligations.hpp"

namespace tidypool::proof {

// Why an obligation is false: the state before, the rule and the state after, and whether a run of
// at most `depth` steps from a new pool gets there. If one does, the states are from a shortest.
std::string counterexample(const obligation& failed, const term_rulebook& book, int depth = 6);

}  // namespace tidypool::proof
