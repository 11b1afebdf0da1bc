// POSIX only.
#pragma once

#include <poll.h>

#include <span>
#include <tidypool/this_task.hpp>

namespace tidypool::this_task {

// As poll(2), but a negative limit does not wait. An interrupt makes it return 0, with no events,
// and leaves the flag set.
int poll(std::span<pollfd> descriptors, timeout limit);

}  // namespace tidypool::this_task
