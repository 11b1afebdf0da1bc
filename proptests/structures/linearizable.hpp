#pragma once

#include "proptests/base/result.hpp"
#include "proptests/structures/program.hpp"

namespace tidypool::structures {

/// `check::linearizable`, with all that the search knows.
reports::result explore_structure(const any_structure&, const check::settings&);

}  // namespace tidypool::structures
