#pragma once

#include <cstdint>
#include <vector>

namespace tidypool::scheduler {

/// A call that is under way.
struct activation {
  const void* code;         // An address inside the instruction that it is at.
  std::uintptr_t function;  // Where that function begins.
  std::uintptr_t depth;     // The lowest address of its frame.
};

/// The calls between two frames, innermost first. With no `inner` frame, they begin at the
/// instruction that a signal has interrupted.
std::vector<activation> call_stack(const void* inner, const void* outer);

}  // namespace tidypool::scheduler
