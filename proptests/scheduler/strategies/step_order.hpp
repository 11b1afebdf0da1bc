#pragma once

// The happens-before order of one schedule's steps, and the rivals in it: pairs of steps that
// depend on each other, and that another schedule could take the other way round.

#include <cstdint>
#include <memory_resource>
#include <span>
#include <vector>

#include "proptests/scheduler/runtime/choice.hpp"

namespace tidypool::scheduler {

/// A thread, and how it goes on.
struct turn {
  std::uint16_t thread;
  move how;

  bool operator==(const turn&) const = default;
};

/// How to reverse two rivals, from just before the earlier one.
struct reversal {
  std::size_t earlier;
  /// The steps since then that do not depend on it are taken first, and then the later step. Any of
  /// these can begin that.
  std::span<const turn> starts;
  /// Those of them that the later step needs, and then that step.
  std::span<const turn> way;
};

class step_order {
 public:
  explicit step_order(std::pmr::memory_resource&);

  void reset();
  std::size_t size() const { return steps_.size(); }

  /// A barrier is a step that is taken only when no other thread can run. All steps before it
  /// happen before it, and it before all that follow.
  void add(turn, const footprint&, bool is_barrier);

  /// The earlier steps that are rivals of the latest, which began as that event.
  std::span<const std::size_t> rivals_of_latest(const event&);
  /// The same for a step that still waits at the end of the schedule, which it adds as the latest.
  std::span<const std::size_t> rivals_of_waiting(turn, const event&);
  /// Of the latest step and that rival.
  reversal reverse(std::size_t earlier);
  /// Whether a step with this footprint depends on one that the latest reversal takes first.
  template <class Conflicts>
  bool any_taken_first(Conflicts conflicts) const {
    for (const std::size_t index : taken_first_) {
      if (conflicts(steps_[index].by.thread, footprint_of(steps_[index]))) return true;
    }
    return false;
  }

 private:
  static constexpr std::uint32_t none = ~0U;

  /// For each thread, one more than the index of its latest step that is known. It lies in
  /// `times_`.
  struct clock {
    std::uint32_t start = 0, size = 0;
  };
  struct step {
    turn by;
    clock known;
    std::uint32_t first_touch, end_touch;
    bool is_partial;
  };
  /// Beside each touch: its step, and the touches of the same object before it.
  struct link {
    std::uint32_t step, before, write_before;
  };

  footprint footprint_of(const step& one) const {
    return {std::span(touches_).subspan(one.first_touch, one.end_touch - one.first_touch),
            one.is_partial};
  }
  bool precedes(std::size_t index, clock) const;
  clock copy_of(clock);
  void join(clock into, clock from);
  void know_thread(unsigned thread);
  std::uint32_t latest_write(object_number) const;
  void link_touch(const touch&);
  void add_rival_at_the_gate(const event&, std::uint32_t write);

  std::pmr::vector<step> steps_;
  std::pmr::vector<touch> touches_;
  std::pmr::vector<link> links_;
  std::pmr::vector<std::uint32_t> times_;
  std::pmr::vector<clock> threads_;                 // What each knows before its next step.
  std::pmr::vector<std::uint32_t> latest_steps_;    // By thread.
  std::pmr::vector<std::uint32_t> latest_touches_;  // By object.
  std::uint32_t latest_partial_ = none, latest_barrier_ = none;

  // Of the latest step.
  clock known_before_;
  clock own_past_{};  // The same, without the barriers since its last step.
  std::pmr::vector<std::size_t> conflicts_, rivals_, taken_first_, firsts_;
  std::pmr::vector<turn> starts_, way_;
};

}  // namespace tidypool::scheduler
