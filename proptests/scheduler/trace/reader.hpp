#pragma once

#include <string>
#include <string_view>

#include "proptests/base/result.hpp"

namespace tidypool::scheduler {

/// Reads a trace as a schedule wrote it, and looks up its names and places, also those that the
/// finding's `what` mentions. If `unnamed` is set, as to "worker", threads with no name are
/// "worker 1", "worker 2" and so on.
void read_trace(std::string_view written, const std::string& unnamed, reports::finding& into);

}  // namespace tidypool::scheduler
