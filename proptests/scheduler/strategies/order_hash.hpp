#pragma once

#include <memory_resource>
#include <vector>

#include "proptests/scheduler/runtime/choice.hpp"

namespace tidypool::scheduler {

/// Sums a schedule up by its happens-before order, as it goes. A thread's history stands for all
/// that it has done and seen, and an object's for its last write. Neither depends on a number that
/// was given in the order of the schedule.
class order_hash {
 public:
  explicit order_hash(std::pmr::memory_resource& heap) : threads_(&heap), objects_(&heap) {}

  void reset() {
    threads_.clear();
    objects_.clear();
    state_ = 0;
  }

  /// Equal for two schedules that differ only in the order of independent steps.
  std::uint64_t state() const { return state_; }
  std::uint64_t history_of(unsigned thread) { return grown(threads_, thread); }

  void absorb(unsigned thread, std::uint64_t fact) {
    std::uint64_t& history = grown(threads_, thread);
    const std::uint64_t before = history;
    history = mix(before, fact);
    state_ += history - before;
  }

  void absorb(unsigned thread, const footprint& done) {
    if (done.is_partial) absorb(thread, state_);
    for (const touch& one : done.touches) {
      const auto [how, found, what] = one;
      absorb(thread, how == touch::enables ? history_of(what) : grown(objects_, what));
      if (one.changes()) objects_[what] = threads_[thread];
      if (how == touch::enables) absorb(what, ~threads_[thread]);
    }
  }

 private:
  static std::uint64_t& grown(std::pmr::vector<std::uint64_t>& all, std::size_t index) {
    if (all.size() <= index) all.resize(index + 1);
    return all[index];
  }

  std::pmr::vector<std::uint64_t> threads_, objects_;
  std::uint64_t state_ = 0;  // The sum of the threads' histories.
};

}  // namespace tidypool::scheduler
