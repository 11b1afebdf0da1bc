#pragma once

#include <cstdint>

#include "proptests/scheduler/runtime/thread.hpp"

namespace tidypool::scheduler::patching {

/// Follows a thread that pauses, or tries in vain, with no other step in between. If it comes back
/// to the very state that it was in, only another thread can get it out.
class spin_watch {
 public:
  /// Counts one more turn of its loop, and returns how many there have been.
  std::uint64_t add_turn(const thread&);
  /// `saved` is where a gate has put its registers.
  void compare_state(const thread&, const void* saved);
  bool is_stuck() const { return is_stuck_; }

  /// The thread's latest step was part of the spin.
  void carry_on(const thread& self) { decisions_ = self.progress.decisions; }
  void forget() { *this = {}; }

 private:
  std::uint32_t decisions_ = 0;
  std::uint64_t turns_ = 0, comparisons_ = 0, checkpoint_ = 0;
  bool is_stuck_ = false;
};

}  // namespace tidypool::scheduler::patching
