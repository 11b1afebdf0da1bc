#pragma once

#include <array>

#include "proptests/scheduler/runtime/shared_memory.hpp"
#include "proptests/scheduler/strategies/dice.hpp"

namespace tidypool::scheduler {

/// Steers a series of schedules towards what it has not seen: a value of an atomic, or a step that
/// follows another thread's write more often than it did before. A schedule that shows something
/// new is kept up to there, and later ones go on from it. So a fault that needs many preemptions is
/// reached one preemption at a time.
///
/// What goes on from there is often regular: the turn passes at each event of a few kinds.
class novelty {
 public:
  void forget();
  void deal(dice& luck);

  /// The index or value that a kept schedule had here, while this one follows it.
  std::optional<std::uint32_t> follow();
  std::size_t pick(dice& luck, const decision&);

  void see(const position&);
  void note(const option& taken) { taken_ = taken.next->kind; }
  void note_choice(std::uint64_t index_or_value) { own_.add(index_or_value); }

 private:
  using choices = fixed_list<std::uint32_t, 1024>;

  struct last_write {
    std::uint64_t kind;
    std::uint16_t thread;
  };

  void note_feature(std::uint64_t);
  void keep_if_new();

  // Of the series.
  std::array<std::uint64_t, 1 << 15> seen_;
  std::size_t seen_count_;
  std::array<choices, 16> kept_;
  std::size_t kept_count_;

  // Of this schedule.
  choices own_;
  std::size_t new_until_;
  const choices* guide_;
  std::size_t guided_;
  std::uint64_t salt_, odds_;
  bool is_regular_, tells_threads_apart_;
  std::uint64_t taken_;
  std::array<last_write, 64> writes_;                              // By object. Some share a place.
  fixed_list<std::pair<std::uint64_t, unsigned>, 64> hand_overs_;  // How often each pair has come.
};

}  // namespace tidypool::scheduler
