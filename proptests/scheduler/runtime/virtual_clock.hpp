#pragma once

#include <cstdint>

#include "proptests/scheduler/runtime/thread.hpp"

namespace tidypool::scheduler {

class engine;

/// A schedule's time. It jumps to the deadline of a wait that expires, and creeps on as it is read.
class virtual_clock {
 public:
  explicit virtual_clock(engine& owner) : engine_(owner) {}

  /// The running thread's step then depends on the time.
  instant now();
  /// For the engine's own decisions.
  instant peek() const { return now_; }

  /// The running thread looks at a clock, which takes some time.
  void pass_for_a_read();
  /// The running thread's wait has reached its deadline.
  void pass_to(instant deadline);
  /// To the expiry of a timer.
  void jump_to(instant);
  void note_timer();
  /// The running thread has computed for that much real time.
  [[gnu::noinline]] void note_long_step(instant length);
  /// To the time that another process has reached.
  void catch_up(instant later) { now_ = later > now_ ? later : now_; }
  /// Whether a short wait may end while others can run. It must pass no other deadline, and
  /// together such waits must not use up a generous timeout.
  bool may_run_ahead_to(instant deadline) const;
  /// In the fair half of a long schedule, so that a loop which polls until some hour gets there.
  void hurry();

  /// Of the threads that cannot run.
  instant earliest_deadline() const;
  /// Of the whole process.
  instant cpu_time() const;
  /// The step at which a wait last timed out.
  std::uint64_t last_jump() const { return last_jump_; }
  /// A wait has timed out early in that fair half, though early timeouts are off.
  bool was_rushed() const { return was_rushed_; }
  /// On a real machine a wait would have timed out during such a computation.
  bool has_stood_still() const { return has_stood_still_; }

 private:
  void advance_to(instant);
  instant time_to_spare();

  engine& engine_;
  object shared_;
  instant now_ = 0;
  instant lead_ = 0;  // What early timeouts have added, since time last had to pass.
  std::uint64_t last_jump_ = 0;
  bool was_rushed_ = false, has_stood_still_ = false;
};

}  // namespace tidypool::scheduler
