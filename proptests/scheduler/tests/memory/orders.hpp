#pragma once

#include <atomic>

namespace tidypool::scheduler {
using enum std::memory_order;
}  // namespace tidypool::scheduler
