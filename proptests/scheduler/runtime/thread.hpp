#pragma once

#include <pthread.h>

#include <array>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "proptests/scheduler/runtime/choice.hpp"

namespace tidypool::scheduler {

class thread;
struct seat;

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
  /// Stands for the last write, and through its writer's history for all before it.
  std::uint64_t history = 0;
  thread* owner = nullptr;
  /// Depth of a mutex, readers of a shared one, value of a semaphore, arrivals at a barrier.
  unsigned count = 0;
  /// As in "mutex #2". Given when a report first names the object.
  unsigned number = 0;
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
  bool wakes_spuriously = false;
  /// It tries a lock again that it has just failed to get.
  bool retries = false;
  /// The name of a call that something outside the process may end.
  const char* outside = nullptr;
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
  /// The program's code that takes the step, if that is not what called the hook.
  const void* caller = nullptr;
};

/// As `intent::ready`, for a step that only a notification or the deadline can end.
inline bool not_by_itself(const thread&) { return false; }

class thread {
 public:
  bool can_run() const { return next.ready == nullptr || next.ready(*this); }
  bool has_ended() const { return life.owner == nullptr; }

  std::uint16_t number = 0;
  scheduler::seat* seat = nullptr;
  pthread_t handle{};
  /// Another handle by which the program knows it.
  pthread_t alias{};
  /// Its id in the kernel, once the program has asked.
  pid_t id = 0;
  std::string name;
  void* (*routine)(void*) = nullptr;
  void* argument = nullptr;
  void* result = nullptr;
  /// Owned by the thread until it ends.
  object life;
  bool joinable = true;
  bool starts_surely = false;
  // Inherited from its creator.
  int rounding = 0;
  std::uint64_t signal_mask = 0;
  std::vector<std::pair<void (*)(void*), void*>> destructors;  // Of its thread_local variables.

  intent next;
  event pending{};
  /// Equal for threads that were started to do the same.
  std::uint64_t family = 0;
  std::uint64_t last_site = 0;
  const object* last_failed_try = nullptr;
  /// What it was last seen to do, for the report of a livelock.
  std::string shown;
  /// The program's frames lie between these two.
  const void* outer_frame = nullptr;
  const void* hook_frame = nullptr;
  /// Where it was as it last gave up the turn, as a number in the trace.
  unsigned stack = 0;
  move resumed_by = move::run;
  bool resumed_early = false;
  std::uint64_t history = 0;
  std::uint32_t decisions = 0;
  std::uint32_t questions = 0;   // Since its last decision.
  std::uint32_t side_steps = 0;  // The same.
  std::uint64_t draws = 0;       // Of random bytes.
  /// While above 0 it initialises a static, and its steps are side steps: see `engine::reach`.
  unsigned initialising = 0;
  instant cpu_time = 0;

  // What tells a thread that spins from one that works, and one that starves.
  std::uint64_t last_step = 0;
  unsigned polls = 0;       // Since it last slept until another thread woke it.
  unsigned idle_polls = 0;  // Since it last wrote anything.
  unsigned reads_in_a_row = 0;
  unsigned clock_reads = 0;  // Since it last slept until a deadline.
  unsigned clock_reads_in_a_row = 0;
  std::uint64_t last_clock_read = 0;
  unsigned stale_in_a_row = 0;
  bool has_read_stale = false;  // Since its last futex call.
  /// Its latest loads of one atomic, with no other operation between them.
  struct {
    const void* address;
    int first;
    unsigned loads, yields;
    bool differed;
  } looks{};
  struct {
    std::array<const void*, 4> recent;
    unsigned rereads, quick_polls, run;
    std::uint32_t since;  // The decision that they are counted from.
  } plain{};
  bool yielded = false;
  bool was_ready = false;
  unsigned overtaken = 0;  // How often, in this wait, its step was ready and then no longer.
};

/// "thread A" for number 0.
std::string default_thread_name(unsigned number);

/// How the trace refers to a thread or an object, whose name is found later: between two marks.
inline constexpr char mention_mark = '\x1f';
inline std::string mention(unsigned number) {
  return mention_mark + std::to_string(number) + mention_mark;
}

/// " at pool.cpp:41", if that stack of the trace has a place.
inline std::string mention_place(unsigned stack) {
  return mention_mark + ('@' + std::to_string(stack)) + mention_mark;
}

/// The plain memory that a report is about.
inline constexpr std::string_view variable_key = "a variable";
inline std::string mention_variable() {
  return mention_mark + std::string(variable_key) + mention_mark;
}

/// Runs a thread's routine, then what its exit would: the destructors of its thread_local variables
/// and of its pthread keys, so that they are scheduled like other code. Then it ends the thread.
void run_to_the_end(thread&);

}  // namespace tidypool::scheduler
