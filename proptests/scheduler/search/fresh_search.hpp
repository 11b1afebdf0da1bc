#pragma once

#include "proptests/scheduler/search/runner.hpp"

namespace tidypool::scheduler {

/// A sample or an exhaustive search, in as many processes as the settings ask for. A sample starts
/// from the `guide`, if there is one.
result search_afresh(const runner&, const check::settings&, const token* guide = nullptr);

}  // namespace tidypool::scheduler
