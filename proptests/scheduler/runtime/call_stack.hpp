#pragma once

#include <vector>

namespace tidypool::scheduler {

/// An address inside each call that is under way between two frames, innermost first. With no
/// `inner` frame, it begins at the instruction that a signal has interrupted.
std::vector<const void*> call_stack(const void* inner, const void* outer);

}  // namespace tidypool::scheduler
