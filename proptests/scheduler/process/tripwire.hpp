#pragma once

// Shows, with no system call, that a schedule has made none and has written to no new page.
//
// While it is set, the other pages are read-only and the kernel turns each system call into a
// signal. The first of either puts everything back and is then tried again, so the program cannot
// tell, and no system call meets a read-only page.

#include <csignal>
#include <cstdint>
#include <span>

#include "proptests/scheduler/runtime/modules.hpp"

namespace tidypool::scheduler {

/// For a process in which one kernel thread runs, with a spare stack for signals.
class tripwire {
 public:
  tripwire() { only_ = this; }
  tripwire(const tripwire&) = delete;
  tripwire& operator=(const tripwire&) = delete;

  /// `open` is in order. It must hold this object, the caller's stack and what the kernel writes to
  /// unasked. It does nothing where the system cannot.
  void set(std::span<const address_range> memory, std::span<const address_range> open);
  bool is_set() const { return stops_calls_ != 0; }

 private:
  static void trip(int signal, siginfo_t*, void* context);
  void take_down();

  static inline tripwire* only_ = nullptr;
  volatile char stops_calls_ = 0;  // The kernel reads it at each call.
  std::span<const address_range> memory_;
  std::uint64_t usual_mask_ = 0;
  struct sigaction usual_on_write_{}, usual_on_call_{};
};

}  // namespace tidypool::scheduler
