#pragma once

// The seam between the engine, which knows what can happen next, and a strategy, which only picks.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

namespace tidypool::scheduler {

/// How a thread that is picked goes on. Tokens hold these numbers.
enum class move : std::uint8_t {
  run,       // It can go on, and does.
  expire,    // Time jumps to the end of its sleep or timed wait.
  spurious,  // Its wait ends for no reason.
  notify,    // It is the waiter that a notification reaches.
};

/// What a choice is about. Of a value, 0 is the usual one. Tokens hold these numbers.
enum class topic : std::uint8_t {
  thread,
  number,           // What `check::choose` returns.
  entropy,          // The seed of some random bytes.
  failed_start,     // Whether a thread cannot be made.
  stale_read,       // How many readable stores a load misses.
  failed_exchange,  // Whether a weak one fails for no reason.
  reused_blocks,    // Whether the heap hands freed blocks out again at once.
  recipient,        // Which thread gets a signal for the process.
  early_signal,     // Whether a signal comes just before a wait.
  early_timer,      // Whether a timer fires while threads can run.
  childs_seed,      // What a child process takes its own choices from.
  other_processes,  // Whether they go first, though this one can run.
};
inline constexpr topic last_topic = topic::other_processes;

/// A scheduling point, told by the code that came to it. Unlike a count of all points, it keeps its
/// meaning when a loop before it goes round more often or less. It holds in one process alone.
struct landmark {
  std::uint32_t code;
  std::uint32_t visit;  // How often the thread had been there before.
};

/// Where a choice is made. It goes by one thread's own progress, so that it keeps its meaning when
/// shrinking removes another thread's choice.
struct site {
  std::uint16_t thread;
  /// How many scheduling points the thread had come to before.
  std::uint32_t ordinal;
  /// 0 at a scheduling point. The values and the side steps between two are each counted from 1.
  /// While races are ignored, every plain access is a side step.
  std::uint32_t minor;
  /// The thread's latest, if the strategy wants them.
  scheduler::landmark landmark;

  bool operator==(const site& other) const {
    return thread == other.thread && ordinal == other.ordinal && minor == other.minor;
  }
};

/// A schedule is the list of its choices that did not go the usual way.
struct choice {
  topic about;
  move how;              // Of a thread.
  std::uint16_t thread;  // The one that was picked, or that got the value.
  std::uint64_t value;
  site at;

  bool operator==(const choice&) const = default;
};

/// Objects are numbered from 1, in the order in which a schedule comes to them.
using object_number = std::uint32_t;

/// How an object stands, as bits, in so far as that can keep a step waiting.
enum standing : std::uint8_t { is_owned = 1, is_counted = 2, is_empty = 4 };

struct touch {
  bool changes() const { return how == writes || how == rewrites; }
  bool operator==(const touch&) const = default;

  enum kind : std::uint8_t {
    reads,
    writes,
    rewrites,  // It leaves the thread no further on than it was.
    enables,   // It starts a thread, or ends its wait.
  } how;
  /// How the object stood before.
  std::uint8_t found;
  /// The object's number, or the thread's.
  std::uint32_t what;
};

/// What a step did that another thread can see. Two steps are independent unless one writes an
/// object that the other reads or writes.
struct footprint {
  std::span<const touch> touches;
  /// It may depend on more than it lists, as through atomics that the scheduler cannot see.
  bool is_partial;
  /// What it wrote to an atomic.
  std::optional<std::uint64_t> stored{};

  bool is_local() const { return touches.empty() && !is_partial; }
};

/// How far a schedule has come.
struct position {
  site at;
  /// Counts the schedule's scheduling points, from 1.
  std::uint64_t step;
  /// Equal for two schedules that have taken the same steps in the same order.
  std::uint64_t fingerprint;
  /// What the running thread has done since the strategy was last asked, if it wants to know.
  footprint done;
};

enum class op : std::uint8_t;

/// A step that a thread is about to take.
struct event {
  /// Equal where like threads do the same to the same object, from the same code.
  std::uint64_t kind;
  object_number object;  // 0 if it has none.
  std::uint32_t verb;    // Equal for steps that do the same, in whatever code.
  op code;
  bool polls, tries, may_block, has_deadline;
  /// The standings of its object that keep it waiting, if nothing else does.
  std::uint8_t blocked_by;
};

struct option {
  std::uint16_t thread;
  move how;
  /// Takes the turn from a thread that could go on, or is unfair, early or spurious.
  bool preempts;
  /// The step tries a lock that another thread has.
  bool is_in_vain;
  /// If the step is sure to be another try in vain: the thread that has the lock.
  std::optional<std::uint16_t> holder;
  /// How many scheduling points the thread has come to.
  std::uint32_t ordinal;
  /// If the strategy wants them.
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
  /// The running thread's, whether or not it can run. It stays in place as the schedule goes on.
  const event* next;
};

/// Which value below `count` does the running thread get?
struct question : position {
  topic about;
  std::uint64_t count;
  /// Any value but 0 counts as a preemption.
  bool preempts;
};

/// What a strategy wants to be told in one schedule. Each makes a step slower.
struct interests {
  bool footprints = false;
  /// Footprints that also show which steps could not have come in another order.
  bool rivals = false;
  bool events = false;
  bool landmarks = false;
};

class chooser {
 public:
  virtual ~chooser() = default;
  /// Begins a schedule and gives its index in the search, or nothing if the search is over.
  virtual std::optional<std::uint64_t> begin() = 0;
  virtual interests wants() const = 0;
  /// An index into the options.
  virtual std::size_t pick(const decision&) = 0;
  virtual std::uint64_t answer(const question&) = 0;
  /// Whether it wants a decision before that plain access, which is not known to race.
  virtual bool stops_at(const site&) const { return false; }
  /// Whether it wants to be asked of `topic::reused_blocks` now, and not at a later allocation.
  virtual bool is_ready_for_reuse(unsigned /*thread*/) { return true; }
  /// The last thread has ended. A schedule that exits or fails does not call this.
  virtual void end(const footprint& /*done*/) {}
};

constexpr std::uint64_t mix(std::uint64_t first, std::uint64_t second) {
  std::uint64_t bits = (first ^ (first >> 29)) * 0x9e3779b97f4a7c15 + second + 1;
  bits = (bits ^ (bits >> 32)) * 0xd6e8feb86659fd93;
  return bits ^ (bits >> 32);
}

}  // namespace tidypool::scheduler
