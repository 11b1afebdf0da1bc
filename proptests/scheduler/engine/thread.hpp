#pragma once

#include <pthread.h>

#include <cstdint>
#include <functional>
#include <limits>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "proptests/scheduler/engine/choice.hpp"

namespace tidypool::scheduler {

class thread;

/// Virtual time: nanoseconds since the schedule began.
using instant = std::int64_t;
inline constexpr instant never = std::numeric_limits<instant>::max();

/// The scheduler's record of a mutex, a futex word or anything else that threads share.
struct object {
  /// Stands for the last write, and through its writer's history for all before it.
  std::uint64_t history = 0;
  thread* owner = nullptr;
  /// Depth of a mutex, readers of a shared one, value of a semaphore, arrivals at a barrier.
  unsigned count = 0;
  /// As in "mutex #2". Given when a report first names the object.
  unsigned number = 0;
};

/// A kind of step, and the words that reports use for it.
struct action {
  std::string_view does{};   // "locks". If empty, the step is not shown.
  std::string_view noun{};   // "mutex"
  std::string_view waits{};  // "waits for"
  /// The step is part of a spin, so that a thread which keeps taking it must let others run.
  bool polls = false;
  /// The code around the step probably uses atomics that the scheduler cannot see.
  bool hides_accesses = false;
  bool wakes_spuriously = false;
};

/// Running on, up to the next scheduling point.
inline constexpr action goes_on{};

/// The step that a thread takes at its next turn.
struct intent {
  const action* what = nullptr;
  object* on = nullptr;
  /// Null if the step cannot block.
  bool (*ready)(const thread&) = nullptr;
  instant deadline = never;
  /// For `ready`.
  const void* detail = nullptr;
};

/// As `intent::ready`, for a step that only a notification or the deadline can end.
inline bool not_by_itself(const thread&) { return false; }

/// Thrown by pthread_exit, so that the stack unwinds while the real thread lives on.
struct thread_exit {
  void* result;
};

class thread {
 public:
  bool can_run() const { return next.ready == nullptr || next.ready(*this); }

  std::uint16_t number = 0;
  pthread_t handle{};
  std::string name;
  void* (*routine)(void*) = nullptr;
  void* argument = nullptr;
  void* result = nullptr;
  /// Owned by the thread until it ends.
  object life;
  bool joinable = true;
  int rounding = 0;                                            // Inherited from its creator.
  std::vector<std::pair<void (*)(void*), void*>> destructors;  // Of its thread_local variables.

  intent next;
  move resumed_by = move::run;
  std::uint64_t history = 0;
  std::uint32_t decisions = 0;
  /// While above 0, it keeps the turn unless it blocks, and its steps leave no trace.
  unsigned undisturbed = 0;
  unsigned steps_hidden = 0;

  // What tells a thread that spins from one that works.
  std::uint64_t last_step = 0;
  unsigned polls = 0;  // Since it last slept until another thread woke it.
  unsigned reads_in_a_row = 0;
  unsigned clock_reads = 0;
  unsigned clock_reads_in_a_row = 0;
  bool yielded = false;
};

/// "thread A" for number 0.
std::string default_thread_name(unsigned number);

/// How the trace refers to a thread, whose name may be given later: its number between two marks.
inline constexpr char mention_mark = '\x1f';
inline std::string mention(unsigned number) {
  return mention_mark + std::to_string(number) + mention_mark;
}

/// Runs a thread's routine, and then what its exit would: the destructors of its thread_local
/// variables and of its pthread keys. They run here so that they are scheduled like other code.
void run_to_the_end(thread&);

}  // namespace tidypool::scheduler
