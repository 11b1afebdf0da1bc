#pragma once

#include <ctime>

#include "proptests/scheduler/engine/thread.hpp"

namespace tidypool::scheduler {

/// When that clock will show that time. A null time, or one over a century away, is `never`.
instant deadline_at(clockid_t, const timespec*);

/// When that much time will have passed.
instant deadline_after(const timespec*);

}  // namespace tidypool::scheduler
