#pragma once

#include "proptests/scheduler/search/runner.hpp"

namespace tidypool::scheduler {

/// Replays `settings::replay`. A token of an earlier version is followed as far as it goes, and a
/// search goes on from there.
result search_from_token(const runner&, const check::settings&);

}  // namespace tidypool::scheduler
