// A log that begins in the middle of a run.
#pragma once

#include "proptests/pools/judge/history.hpp"

namespace tidypool::history {

// Marks the log as partial, and puts before it a call for each return that lacks one and a start
// for each such end. An inferred call names no task.
void mark_as_slice(record& log);

}  // namespace tidypool::history
