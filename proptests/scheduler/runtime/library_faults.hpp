#pragma once

// Faults of the C++ libraries, which are not the user's and which the user cannot mend. Each is
// worked around here, or by a header in include/tidypool/check/mended.

#include <cstdint>

namespace tidypool::scheduler::library_faults {

/// libstdc++ counts the waiters on an atomic with weaker orders than it relies on, so that a
/// notification could be lost. Each operation on such a count is taken for a full barrier.
bool needs_a_barrier(const void* atomic);

/// Threads may share the standard streams, and yet libc++ sets their width and fill with no lock.
/// So does libstdc++ fill the caches that `std::endl` uses (GCC bug 77704).
bool races_at(std::uintptr_t address);

}  // namespace tidypool::scheduler::library_faults
