// A concurrent program for the shipped pool: a configuration, and what each thread and task does.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tidypool::programs {

inline constexpr int max_threads = 3;
inline constexpr int max_tasks = 8;
inline constexpr int max_gates = 3;
inline constexpr int max_workers = 3;

// Every sleep and timed wait lasts one tick, so that they all race each other.
enum class action : std::uint8_t {
  // The argument is a task. Only its first submit counts, and until that has returned, the other
  // actions on it do nothing.
  execute,
  try_execute,
  submit,
  remove,
  cancel,
  interrupt,
  get,  // Waits for the future: a thread for ever, and a task for a tick.
  // The argument is a gate. One that nobody opens is opened when nothing else can happen.
  wait_at,
  open,
  // The argument is 1 for a timed wait.
  await_termination,
  wait_idle,
  // The argument is the new value, and for resize, `sizes(core, max)`.
  resize,
  set_core_timeout,
  // No argument.
  shutdown,
  shutdown_now,
  prestart_one,
  prestart_all,
  stats,
  sleep,
  interrupt_self,  // These two do nothing outside a task.
  throw_error,
};

constexpr bool submits(action what) { return what <= action::submit; }
constexpr int sizes(int core, int max) { return (max - 1) * (max_workers + 1) + core; }
constexpr int core_of(int both) { return both % (max_workers + 1); }
constexpr int max_of(int both) { return both / (max_workers + 1) + 1; }

// Threads are actors 0 to max_threads - 1, and the tasks follow.
constexpr int actor_of(int task) { return max_threads + task; }

struct step {
  int actor = 0;
  action what = action::stats;
  int argument = 0;

  bool operator==(const step&) const = default;
};

// In each field 0 is the plainest choice, and so the one to which it shrinks.
struct setup {
  int extra_workers = 0;  // max_size - 1
  int lazy_workers = 0;   // max_size - core_size
  int queue = 0;          // Capacity + 1, or 0 for unbounded.
  int policy = 0;         // A reject_policy.
  int keep_alive = 0;     // For ever, a tick, or none.
  int core_timeout = 0;
  int grow_first = 0;
  int failing_starts = 0;  // If bit n is set, the factory's call n throws.
  int hooks = 0;           // on_thread_start, on_thread_exit and on_shutdown are set.
  int warm = 0;            // The core workers are asleep before the first step.
  int lingers = 0;         // The pool is destroyed at rest, not as the last thread ends.

  int max_size() const { return extra_workers + 1; }
  int core_size() const { return max_size() - lazy_workers; }
  bool operator==(const setup&) const = default;
};

// Each actor takes its own steps in order. Any such program ends on a sound pool.
struct program {
  programs::setup setup{};
  std::vector<step> steps{};

  bool operator==(const program&) const = default;
};

std::string encode(const program& p);
std::optional<program> decode(std::string_view bytes);  // Nothing, unless encode made them.

// The programs that are one cut smaller, the boldest cut first.
std::vector<program> smaller(const program& p);

std::string describe(const step& s);     // "execute(1)"
std::string describe(const program& p);  // "core 2, max 2; B: execute(0); C: shutdown"

}  // namespace tidypool::programs
