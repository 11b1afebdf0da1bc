#pragma once

// Tells when calls that spin or poll have come to a stop. The scheduler itself knows that only of
// threads that block. A loop uses the same locks and atomics again and again, as a scan does not.

#include <cstdint>
#include <span>
#include <vector>

namespace tidypool::structures {

class stall_watch {
 public:
  /// A call has begun or returned.
  void reset();

  /// After each step. Returns whether it is time to ask the two questions below.
  bool count_step();

  /// Whether each of these threads is blocked, or has looped for that many steps. Far more steps
  /// will do too, since a loop may make a new object in each round.
  bool have_tried(std::span<const unsigned> threads, std::uint64_t steps) const;

  /// Whether the threads have looped for that many steps in all, and none was left out.
  bool goes_round(std::uint64_t steps) const;

 private:
  struct step_count {
    void clear() { total = 0, by_thread.clear(); }
    void add(unsigned thread);
    /// Whether the thread has taken that many, or is blocked.
    bool covers(unsigned thread, std::uint64_t steps) const;

    std::uint64_t total = 0;
    std::vector<std::uint64_t> by_thread;
  };

  step_count since_reset_, since_new_object_;
  std::vector<const void*> objects_;  // Sorted.
};

}  // namespace tidypool::structures
