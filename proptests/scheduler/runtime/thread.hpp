#pragma once

#include <pthread.h>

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
  bool can_run() const { return next.waits == nullptr || next.waits->is_over(*this); }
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
  // Inherited from its creator.
  int rounding = 0;
  std::uint64_t signal_mask = 0;
  std::vector<std::pair<void (*)(void*), void*>> destructors;  // Of its thread_local variables.
  std::uint64_t draws = 0;                                     // Of random bytes.

  // The engine's.
  std::uint16_t number = 0;
  scheduler::seat* seat = nullptr;
  object life;  // Owned by the thread until it ends.
  intent next;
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

/// A wait that ends when no other thread can run.
struct for_quiet final : waiting {};
inline constexpr for_quiet all_is_quiet;

/// Runs a thread's routine, then what its exit would: the destructors of its thread_local variables
/// and of its pthread keys, so that they are scheduled like other code. Then it ends the thread.
void run_to_the_end(thread&);

}  // namespace tidypool::scheduler
