#pragma once

#include <array>
#include <cstdint>

#include "proptests/scheduler/runtime/library_faults.hpp"

namespace tidypool::scheduler {

/// What is kept of one thread's accesses, besides its view in the model.
struct thread_memory {
  /// Old values, and weak exchanges that failed for no reason.
  unsigned stale_in_a_row = 0;
  library_faults::recent_loads recent_loads;
  /// While above 0, annotations hide its accesses.
  int ignoring = 0;
  /// What tells a loop that spins on plain memory from one that works.
  struct {
    std::array<const void*, 4> recent;
    unsigned rereads, quick_polls, run;
    std::uint32_t since;  // The decision that they are counted from.
  } plain{};
};

}  // namespace tidypool::scheduler
