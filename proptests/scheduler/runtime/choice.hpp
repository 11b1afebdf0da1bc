#pragma once

// The seam between the engine, which knows what can happen next, and a strategy, which only picks.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

namespace tidypool::scheduler {

/// The kinds of choice. Tokens hold these numbers.
enum class move : std::uint8_t {
  // Of a thread.
  run,       // It can go on, and does.
  expire,    // Time jumps to the end of its sleep or timed wait.
  spurious,  // Its condition wait ends for no reason.
  notify,    // It is the waiter that a notification reaches.
  // Of a value, where 0 is the usual one.
  number,           // What `check::choose` returns.
  entropy,          // The seed of some random bytes.
  failed_start,     // Whether a thread cannot be made.
  stale_read,       // How many readable stores a load misses.
  failed_exchange,  // Whether a weak one fails for no reason.
};
inline constexpr move last_move = move::failed_exchange;

constexpr bool is_of_a_value(move kind) { return kind >= move::number; }

/// Where a choice is made. It goes by one thread's own progress, so that it keeps its meaning when
/// shrinking removes another choice.
struct site {
  std::uint16_t thread;
  /// How many scheduling points the thread had come to before.
  std::uint32_t ordinal;
  /// 0 at a scheduling point. The values and the side steps between two are each counted from 1.
  /// While races are ignored, every plain access is a side step.
  std::uint32_t minor;

  auto operator<=>(const site&) const = default;
};

/// A schedule is the list of its choices that did not go the usual way.
struct choice {
  move kind;
  std::uint16_t thread;
  std::uint64_t value;
  site at;

  bool operator==(const choice&) const = default;
};

/// How far a schedule has come.
struct position {
  site at;
  /// Counts the schedule's scheduling points, from 1.
  std::uint64_t step;
  /// Equal for two schedules that have taken the same steps in the same order.
  std::uint64_t fingerprint;
  /// Equal for two schedules that differ only in the order of independent steps.
  std::uint64_t state;
};

/// A step that a thread is about to take.
struct event {
  /// Equal where like threads do the same to the same object, from the same code.
  std::uint64_t kind;
  const void* object;
  /// It changes whenever that object is written.
  const std::uint64_t* version;
};

struct option {
  std::uint16_t thread;
  move how;
  /// Takes the turn from a thread that could go on, or is unfair, early or spurious.
  bool preempts;
  /// If the step is sure to be another try in vain: the thread that has the lock.
  std::optional<std::uint16_t> holder;
  /// Stands for all that the thread has done and seen.
  std::uint64_t history;
  const event* next;
};

/// Which thread goes next?
struct decision : position {
  std::span<const option> options;
  /// What a fair scheduler that never preempts would pick.
  std::size_t usual;
  /// The running thread seems to be spinning.
  bool polling;
  /// Fairness alone would take the turn from it. This option lets it run on, which is no
  /// preemption.
  std::optional<std::size_t> runs_on;
  /// Its last step used nothing that another thread can see.
  bool after_local_step;
};

/// Which value below `count` does the running thread get?
struct question : position {
  move kind;
  std::uint64_t count;
  /// Any value but 0 counts as a preemption.
  bool preempts;
};

class chooser {
 public:
  virtual ~chooser() = default;
  /// Begins a schedule and gives its index in the search, or nothing if the search is over.
  virtual std::optional<std::uint64_t> begin() = 0;
  /// An index into the options.
  virtual std::size_t pick(const decision&) = 0;
  virtual std::uint64_t answer(const question&) = 0;
  /// Whether it wants a decision before that plain access, which is not known to race.
  virtual bool stops_at(const site&) const { return false; }
  /// Whether it reads `option::next` in this schedule.
  virtual bool reads_events() const { return false; }
};

constexpr std::uint64_t mix(std::uint64_t first, std::uint64_t second) {
  std::uint64_t bits = (first ^ (first >> 29)) * 0x9e3779b97f4a7c15 + second + 1;
  bits = (bits ^ (bits >> 32)) * 0xd6e8feb86659fd93;
  return bits ^ (bits >> 32);
}

}  // namespace tidypool::scheduler
