#pragma once

// The seam between the engine, which knows who can run, and a strategy, which only picks.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

namespace tidypool::scheduler {

enum class move : std::uint8_t {
  run,       // The thread can go on, and does.
  expire,    // Time jumps to the end of its sleep or timed wait.
  spurious,  // Its condition wait ends for no reason.
  notify,    // It is the waiter that a notification reaches.
};

struct option {
  std::uint16_t thread;
  move how;
  /// Takes the turn from a thread that could go on, or is unfair, early or spurious.
  bool preempts;
  /// Stands for all that the thread has done and seen.
  std::uint64_t history;
};

struct decision {
  std::span<const option> options;
  /// What a fair scheduler that never preempts would pick.
  std::size_t usual;
  /// The thread that has come to a scheduling point, and how many it had come to before.
  std::uint16_t thread;
  std::uint32_t ordinal;
  /// It seems to be spinning.
  bool polling;
  /// Its last step used nothing that another thread can see.
  bool after_local_step;
  /// Counts this schedule's decisions, from 1.
  std::uint64_t step;
  /// Equal for two schedules that have taken the same steps in the same order.
  std::uint64_t fingerprint;
  /// Equal for two schedules that differ only in the order of independent steps.
  std::uint64_t state;
};

/// A decision that did not go the usual way. A schedule is a list of these. Each is placed by one
/// thread's own progress, so that it keeps its meaning when shrinking removes another.
struct deviation {
  std::uint16_t at_thread;
  std::uint32_t at_ordinal;
  std::uint16_t thread;
  move how;

  bool operator==(const deviation&) const = default;
};

class chooser {
 public:
  virtual ~chooser() = default;
  /// Begins a schedule and gives its index in the search, or nothing if the search is over.
  virtual std::optional<std::uint64_t> begin() = 0;
  /// An index into the options.
  virtual std::size_t pick(const decision&) = 0;
};

constexpr std::uint64_t mix(std::uint64_t first, std::uint64_t second) {
  std::uint64_t bits = (first ^ (first >> 29)) * 0x9e3779b97f4a7c15 + second + 1;
  bits = (bits ^ (bits >> 32)) * 0xd6e8feb86659fd93;
  return bits ^ (bits >> 32);
}

}  // namespace tidypool::scheduler
