#pragma once

// Faults of the C++ libraries, which are not the user's and which the user cannot mend. Each is
// worked around here, or by a header in include/tidypool/check/mended.

#include <cstdint>
#include <ctime>

namespace tidypool::scheduler::library_faults {

/// libstdc++ counts the waiters on an atomic with weaker orders than it relies on, so that a
/// notification could be lost. Each operation on such a count is taken for a full barrier.
bool needs_a_barrier(const void* atomic);

/// Threads may share the standard streams, and yet libc++ sets their width and fill with no lock.
/// So does libstdc++ fill the caches that `std::endl` uses (GCC bug 77704).
bool races_at(std::uintptr_t address);

/// libc++ ends every atomic wait after two seconds and looks again, which would hide a lost
/// wake-up. Such a futex call is taken to have no time limit.
bool is_safety_net(const timespec* limit, const void* caller);

/// What a thread has lately done with atomics, which tells whether its library is about to put it
/// to sleep by mistake.
class recent_loads {
 public:
  void note_load(const void* address, int value) {
    if (run_.address != address) run_ = {address, value, 0, 0, false};
    ++run_.loads;
    run_.differed |= value != run_.first;
  }
  /// In code that is only patched, this is all that shows of such a run of loads.
  void note_exchange_in_vain(const void* address) {
    run_ = {address, 0, 17, run_.address == address ? run_.yields : 0, true};
  }
  void note_store() { run_ = {}; }
  void note_yield() { ++run_.yields; }
  void note_old_value() { has_read_stale_ = true; }
  void note_barrier() { has_read_stale_ = false; }

  /// Before a futex wait. If true, that returns at once, as if the word had changed.
  bool mislead(const int* word, int expected, bool has_safety_net);

 private:
  /// The latest loads of one atomic, with no other operation between them.
  struct {
    const void* address;
    int first;
    unsigned loads, yields;
    bool differed;
  } run_{};
  bool has_read_stale_ = false;
};

}  // namespace tidypool::scheduler::library_faults
