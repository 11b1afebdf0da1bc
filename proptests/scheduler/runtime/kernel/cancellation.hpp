#pragma once

// For hooks whose calls a signal or pthread_cancel can cut short.

#include "proptests/scheduler/runtime/engine.hpp"

namespace tidypool::scheduler {

/// Unwinds the calling thread, as pthread_exit does.
[[noreturn]] void act_on_cancellation(const entry&);

/// A cancellation point. Nothing between it and the program may be noexcept.
inline void test_cancellation(const entry& in) {
  if (in.self().cancellation.is_due()) act_on_cancellation(in);
}

/// A scope with no cancellation points, if it `applies`.
class no_cancellation {
 public:
  no_cancellation(thread& self, bool applies)
      : is_held_off_(self.cancellation.is_held_off), before_(is_held_off_) {
    is_held_off_ |= applies;
  }
  no_cancellation(const no_cancellation&) = delete;
  no_cancellation& operator=(const no_cancellation&) = delete;
  ~no_cancellation() { is_held_off_ = before_; }

 private:
  bool& is_held_off_;
  bool before_;
};

/// Reaches a wait that is a cancellation point, again and again until it ends or fails with EINTR.
/// It `restarts` if Linux would after a handler with SA_RESTART.
inline wait_end wait_in_call(const entry& in, const intent& step, bool restarts) {
  for (;;) {
    test_cancellation(in);
    const wait_end how = in->reach(step);
    if (how != wait_end::interrupted || !in.self().signals.goes_on(restarts)) return how;
  }
}

}  // namespace tidypool::scheduler
