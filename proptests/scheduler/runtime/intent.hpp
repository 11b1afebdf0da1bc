#pragma once

// What a hook tells the engine: the step that its thread is about to take, and what that waits for.

#include <cstdint>
#include <limits>
#include <string_view>

#include "proptests/scheduler/runtime/choice.hpp"

namespace tidypool::scheduler {

class thread;

/// Virtual time: nanoseconds since the schedule began.
using instant = std::int64_t;
inline constexpr instant never = std::numeric_limits<instant>::max();

/// The objects that have a lifetime to keep to.
enum class primitive : std::uint8_t { none, mutex, shared_mutex, condition, semaphore, barrier };

/// The scheduler's record of a mutex, a futex word or anything else that threads share.
struct object {
  const void* address = nullptr;
  primitive is = primitive::none;
  /// A robust mutex that was never made consistent, or a condition variable that was destroyed.
  bool ruined = false;
  /// 0 until a strategy has been told of it.
  object_number number = 0;
  thread* owner = nullptr;
  /// Depth of a mutex, readers of a shared one, value of a semaphore, arrivals at a barrier.
  unsigned count = 0;
  /// Of a barrier, or of notifications. It tells a waiter what it has missed in a signal's handler.
  unsigned round = 0;
};

/// The kinds of step. A token's fingerprint is made of these numbers, so add to the end.
enum class op : std::uint8_t {
  go_on,
  lock,
  unlock,
  share,
  wait,
  notify,
  notify_all,
  join,
  sleep,
  yield,
  read_clock,
  futex,
  acquire,
  release,
  arrive,
  once,
  descriptor,
  predicate,
  quiet,
  exit,
  signal,
  process,
};

/// A kind of step, and the words that reports use for it.
struct action {
  op code = op::go_on;
  std::string_view does{};   // "locks". If empty, the step is not shown.
  std::string_view noun{};   // "mutex"
  std::string_view waits{};  // "waits for". Also what a step that is not shown is about to do.
  /// The step is part of a spin, so that a thread which keeps taking it must let others run.
  bool polls = false;
  /// The code around the step probably uses atomics that the scheduler cannot see.
  bool hides_accesses = false;
  /// It tries a lock, and it does so again after it has just failed to get it.
  bool tries = false;
  bool retries = false;
  /// Any thread may run first, and that is no preemption.
  bool frees_the_turn = false;
};

/// Running on, up to the next scheduling point.
inline constexpr action goes_on{};

/// The end of the process, with every other thread where it is.
inline constexpr action ends_all{.code = op::exit};

/// What a blocked thread waits for. Each kind of wait is a type, which holds what its waker needs
/// to know: see `thread::waiting_as`. It lives on the waiter's stack, or is a constant.
class waiting {
 public:
  /// It is asked between any two steps. By default only the deadline or `engine::resume` ends it.
  virtual bool is_over(const thread& /*waiter*/) const { return false; }
  /// The standings of the step's object that keep it waiting, if it is over in any other.
  virtual std::uint8_t blocked_by(const thread& /*waiter*/) const { return 0; }
  virtual bool wakes_spuriously() const { return false; }
  /// Whether `reach` returns after a signal or a cancellation. If not, the wait begins again.
  virtual bool is_interruptible() const { return false; }
  /// The name of its call, if something outside the process may end it.
  virtual const char* outside() const { return nullptr; }

 protected:
  ~waiting() = default;
};

enum class wait_end : std::uint8_t { ready, timed_out, spurious, interrupted };

/// The step that a thread takes at its next turn.
struct intent {
  const action* what = nullptr;
  object* on = nullptr;
  /// Null if the step cannot block.
  const waiting* waits = nullptr;
  instant deadline = never;
  /// The program's code that takes the step, if that is not what called the hook.
  const void* caller = nullptr;
};

}  // namespace tidypool::scheduler
