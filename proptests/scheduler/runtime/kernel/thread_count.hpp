#pragma once

#include <cstddef>

namespace tidypool::scheduler {

/// The kernel counts the threads that carry a schedule's, and those do not come and go with them.
/// So if the path is the process's own `stat` or `status`, the descriptor gets a corrected copy.
void correct_thread_count(const char* path, int descriptor, std::size_t threads);

}  // namespace tidypool::scheduler
