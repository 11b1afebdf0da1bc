#pragma once

#include <pthread.h>
#include <cfenv>
#include <csignal>

#include <array>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "proptests/scheduler/runtime/intent.hpp"
#include "proptests/scheduler/runtime/memory/thread_memory.hpp"

namespace tidypool::scheduler {

struct seat;

/// What tells a thread that spins from one that works, and one that starves. See `fairness`.
struct pace {
  /// The thread has changed something that others can see.
  void note_progress() { reads_in_a_row = idle_polls = 0; }

  std::uint64_t last_step = 0;
  unsigned polls = 0;       // Since it last slept until another thread woke it.
  unsigned idle_polls = 0;  // Since its last progress.
  unsigned reads_in_a_row = 0;
  unsigned overtaken = 0;  // How often, in this wait, its step was ready and then no longer.
  bool yielded = false;
  bool was_ready = false;
};

/// A thread's use of time. See `virtual_clock`.
struct clock_use {
  instant cpu_time = 0;
  unsigned reads = 0;  // Since it last slept until a deadline.
  unsigned reads_in_a_row = 0;
  std::uint32_t last_read = 0;  // As an ordinal of its scheduling points.
  instant wait_began = 0;
};

/// A bit for each signal, as the kernel has them.
using signal_set = std::uint64_t;

/// Whether a call that was interrupted goes on waiting.
enum class resumption : std::uint8_t { no, if_it_can, always };

/// A thread's part in signals. See `signal_table`.
struct signal_use {
  signal_set deliverable() const { return ~(mask | awaited); }
  /// After an interrupted wait, in a call that Linux `restarts` under SA_RESTART, or does not.
  bool goes_on(bool restarts) const {
    return resumes == resumption::always || (restarts && resumes == resumption::if_it_can);
  }

  signal_set mask = 0;
  signal_set awaited = 0;  // In sigwait.
  bool has_mask_for_a_wait = false;
  resumption resumes = resumption::no;
  /// It is only remembered: a handler runs on the thread's own stack.
  stack_t alternate_stack{nullptr, SS_DISABLE, 0};
};

struct cancellation_state {
  bool is_due() const { return is_requested && is_enabled && !is_held_off; }

  bool is_requested = false;
  bool is_enabled = true;
  bool is_asynchronous = false;
  bool is_held_off = false;  // By the scheduler.
};

/// How far a thread has come, in the terms of a `site`.
struct progress {
  std::uint32_t decisions = 0;
  std::uint32_t questions = 0;   // Since its last decision.
  std::uint32_t side_steps = 0;  // The same.
};

/// What a strategy is told of a thread's steps. See `step_recorder`.
struct step_names {
  event next{};
  scheduler::landmark landmark{};
  std::uint64_t family = 0;  // Equal for threads that were started to do the same.
  std::uint64_t last_place = 0;
};

class thread {
 public:
  bool can_run() const;
  bool has_ended() const { return life.owner == nullptr; }
  site site_at(std::uint32_t minor) const {
    return {number, progress.decisions, minor, names.landmark};
  }

  /// Its wait, if that is of this type.
  template <class Wait>
  const Wait* waiting_as() const {
    return dynamic_cast<const Wait*>(next.waits);
  }
  template <class Wait>
  const Wait* waiting_as(const object& on) const {
    return next.on == &on ? waiting_as<Wait>() : nullptr;
  }

  // What the program knows of it.
  pthread_t handle{};
  pthread_t alias{};  // Another handle for it.
  pid_t id = 0;       // Its id in the kernel, once the program has asked.
  std::string name;
  void* (*routine)(void*) = nullptr;
  void* argument = nullptr;
  void* result = nullptr;
  bool joinable = true;
  stack_t given_stack{};  // If the program has brought one.
  // Inherited from its creator.
  femode_t float_modes{};
  int float_exceptions = 0;
  unsigned long cores = 0b11;  // It is only remembered.
  signal_use signals;
  cancellation_state cancellation;
  std::vector<std::pair<void (*)(void*), void*>> destructors;  // Of its thread_local variables.
  std::uint64_t draws = 0;                                     // Of random bytes.

  // The engine's.
  std::uint16_t number = 0;
  scheduler::seat* seat = nullptr;
  object life;  // Owned by the thread until it ends.
  intent next;
  /// It has a signal or a cancellation to attend to, whatever it waits for.
  bool is_interrupted = false;
  /// See `dispatch::guard_with`.
  volatile char* gate = &own_gate;
  volatile char own_gate = 0;
  const void* start_edge = nullptr;  // Of the timer that has started it.
  move resumed_by = move::run;
  bool resumed_early = false;
  bool starts_surely = false;
  bool was_at_an_atomic = false;
  /// While above 0 it initialises a static, and its steps are side steps: see `engine::reach`.
  unsigned initialising = 0;
  const object* last_failed_try = nullptr;
  /// The locks that it holds as a reader.
  std::vector<const object*> shared_locks;
  /// The program's frames lie between these two.
  const void* outer_frame = nullptr;
  const void* hook_frame = nullptr;

  scheduler::progress progress;
  scheduler::pace pace;
  clock_use clock;
  step_names names;
  thread_memory accesses;
};

/// A wait until the step's object has no owner.
struct until_free final : waiting {
  bool is_over(const thread& waiter) const override { return waiter.next.on->owner == nullptr; }
  std::uint8_t blocked_by(const thread&) const override { return is_owned; }
};
inline constexpr until_free is_free;

// It is asked of every thread at every step, so the commonest wait is spared a virtual call.
inline bool thread::can_run() const {
  if (next.waits == nullptr || is_interrupted) return true;
  return next.waits == &is_free ? is_free.is_over(*this) : next.waits->is_over(*this);
}

/// A wait that ends when no other thread can run.
struct for_quiet final : waiting {};
inline constexpr for_quiet all_is_quiet;

/// Runs a thread's routine, then what its exit would: the destructors of its thread_local variables
/// and of its pthread keys, so that they are scheduled like other code. Then it ends the thread.
void run_to_the_end(thread&);

}  // namespace tidypool::scheduler
