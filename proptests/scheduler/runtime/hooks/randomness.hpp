#pragma once

#include <cstddef>

#include "proptests/scheduler/runtime/engine.hpp"

namespace tidypool::scheduler {

/// Fills the bytes from one choice.
void draw_bytes(const entry&, void* bytes, std::size_t size);

}  // namespace tidypool::scheduler
