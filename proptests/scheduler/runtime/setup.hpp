#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "proptests/scheduler/runtime/clocks.hpp"

namespace tidypool::scheduler {

/// The settings that give a schedule's choices their meaning. A token carries them.
enum mode : unsigned {
  no_early_timeouts = 1,
  background_threads = 2,
  sequential = 4,
  ignores_races = 8,
  ignores_destruction = 16,
  no_inline_atomics = 64
};

/// How a schedule is run.
struct setup {
  bool has(mode one) const { return (modes & one) != 0; }

  /// The second half is fair: the strategy has no say, and time runs ever faster.
  setup with_limit(std::uint64_t steps) const {
    setup changed = *this;
    changed.step_limit = steps;
    changed.fair_after = steps / 2;
    return changed;
  }

  /// All that differs for a body that is the whole life of a process.
  setup for_whole_program() const {
    setup changed = *this;
    changed.ends_in_exit = changed.needs_a_thread = true;
    changed.brief_wait = millisecond;  // On a real machine so short a wait orders nothing.
    return changed;
  }

  unsigned modes = 0;
  std::uint64_t step_limit = 0;
  std::uint64_t fair_after = 0;
  std::chrono::milliseconds patience{};
  scheduler::epochs epochs{};
  bool fibers = true;
  /// The body's exit status is its verdict.
  bool ends_in_exit = false;
  /// A search in which no schedule starts a thread has seen nothing, and ends soon.
  bool needs_a_thread = false;
  /// A wait or a timer of up to this length may end early, even with `no_early_timeouts`.
  instant brief_wait = 0;
  /// Write the trace, up to this step.
  std::uint64_t steps_to_trace = 0;
  /// If set, the trace has stacks. A long one has them only near its ends, and near this step.
  std::optional<std::uint64_t> places_near{};
  /// The trace has each access to this address.
  std::uintptr_t watched = 0;
  /// In order, the plain accesses that are known to race. Another thread may come before each.
  std::vector<const void*> racy_code{};
  /// At a failure, trap, and then return from `run` with the threads left asleep.
  bool debugging = false;
  bool is_exhaustive = false;
  std::shared_ptr<chooser> (*strategy_for_child)(std::uint64_t seed) = nullptr;
};

}  // namespace tidypool::scheduler
