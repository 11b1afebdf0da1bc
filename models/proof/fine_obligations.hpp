#pragma once

#include <vector>

#include "models/proof/fine_claims.hpp"
#include "models/proof/query.hpp"

namespace tidypool::proof {

// fine_steps.hpp on Z3 terms.
const fine_steps& term_steps();

// The proof of the finer model. It refines the rules, so it may assume their invariants.
std::vector<query> fine_queries(const fine_steps& steps);

}  // namespace tidypool::proof
