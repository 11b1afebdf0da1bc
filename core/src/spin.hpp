// Busy waits. They buy speed alone: a port may leave them all out.
#pragma once

#include <algorithm>
#include <atomic>

#include "deadline.hpp"

namespace tidypool::detail {

inline void relax(int pauses) {
  for (int i = 0; i < pauses; ++i) {
#if defined(__x86_64__) || defined(__i386__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    asm volatile("isb");
#endif
  }
}

// About what a sleep and a wake-up cost.
inline constexpr std::chrono::microseconds longest_spin{50};

// True if the flag was set in time.
inline bool spin_until(const std::atomic<bool>& flag) {
  constexpr int looks_per_clock_read = 8;
  const deadline end = clock::now() + longest_spin;
  do {
    for (int i = 0; i < looks_per_clock_read; ++i) {
      if (flag.load(std::memory_order_acquire)) return true;
      relax(1);
    }
  } while (clock::now() < end);
  return false;
}

// Each spin in vain doubles the number of waits that go without one, so that a trickle of tasks,
// or a machine with no core to spare, soon pays next to nothing.
class spin_record {
 public:
  bool should_spin() {
    if (to_skip_ == 0) return true;
    --to_skip_;
    return false;
  }

  void note(bool paid_off) {
    penalty_ = paid_off ? 0 : std::min(2 * penalty_ + 1, most_skipped);
    to_skip_ = penalty_;
  }

 private:
  static constexpr int most_skipped = 1023;
  int penalty_ = 0;
  int to_skip_ = 0;
};

}  // namespace tidypool::detail
