#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "proptests/scheduler/runtime/thread.hpp"

namespace tidypool::scheduler {

class engine;

/// Who can go next, as in a `decision`.
struct menu {
  std::vector<option> options;
  std::size_t usual = 0;
  std::optional<std::size_t> runs_on;
};

/// What a fair scheduler that never preempts would do. A thread keeps the turn until it blocks or
/// seems to spin, and none starves.
class fairness {
 public:
  /// A thread that has taken about this many steps on end gives way.
  static constexpr unsigned longest_turn = 256;

  explicit fairness(engine& owner) : engine_(owner) {}

  /// Whether it seems to be waiting for another thread. One that a strategy has long kept from
  /// running shows nothing of the kind, whatever it did before.
  bool spins(const thread&) const;

  /// The running thread has come to a scheduling point.
  void watch_for_spinning(thread&);
  /// The thread is about to take a step.
  void begin_step(thread&, bool is_new_turn);
  /// Finds the usual option, and those that are no preemption.
  void weigh(menu&);
  /// Whether some can run, and all those seem to be waiting for that time. For `never`, only
  /// those count that change nothing, however long others have gone on.
  bool spinners_await(instant deadline) const;

 private:
  const thread& thread_of(const option&) const;
  std::size_t longest_waiting(menu&);
  std::optional<std::size_t> overdue(const menu&) const;
  void let_spinners_look_again();
  bool may_end_early(const thread&) const;
  void drop_early_timeouts(menu&) const;

  engine& engine_;
  std::uint64_t turn_began_ = 0;
  std::uint64_t long_turns_ = 0;
  std::uint64_t last_stop_ = 0;  // The step at which a thread last blocked or ended.
  bool gives_way_ = false;       // The running thread does so of its own accord.
  /// The spinner for whose sake the usual option lets time pass.
  pace* awaits_time_ = nullptr;
};

}  // namespace tidypool::scheduler
