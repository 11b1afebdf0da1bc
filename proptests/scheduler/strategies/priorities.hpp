#pragma once

#include <memory_resource>
#include <vector>

#include "proptests/scheduler/strategies/dice.hpp"

namespace tidypool::scheduler {

/// Probabilistic concurrency testing (Burckhardt and others, 2010): the thread with the highest
/// priority runs, and at a few steps drawn in advance the running one drops below all others.
class priorities {
 public:
  explicit priorities(std::pmr::memory_resource& heap) : of_thread_(&heap), drops_(&heap) {}

  /// In the first `stubborn` decisions, a thread that polls or sleeps keeps its place, as if all
  /// below it were stalled. That reaches code which gives up after some tries.
  void deal(dice& luck, std::uint64_t expected_length, unsigned stubborn) {
    stubborn_ = stubborn;
    of_thread_.clear();
    lowest_ = 0;
    drops_.resize(1 + luck.below(4));
    for (std::uint64_t& step : drops_) step = luck.below(expected_length);
  }

  std::size_t pick(dice& luck, const decision& now, std::uint64_t position) {
    const bool goes_on = now.options[now.usual].thread == now.at.thread;
    // Dropping at every poll would never let a bounded spin run out.
    const bool gives_way = !goes_on || luck.one_in(16);
    const bool drops = (now.polling && gives_way) || std::ranges::count(drops_, position) > 0;
    const bool stubborn = position < stubborn_;
    const bool holds_on = stubborn && (now.polling || !goes_on);
    if (drops && !holds_on) priority(luck, now.at.thread) = --lowest_;

    std::size_t best = now.usual;
    for (std::size_t index = 0; index < now.options.size(); ++index) {
      const move how = now.options[index].how;
      const bool competes = how == move::run || (stubborn && how == move::expire);
      if (!competes) continue;
      const std::int64_t rival = priority(luck, now.options[index].thread);
      if (rival > priority(luck, now.options[best].thread)) best = index;
    }
    return best;
  }

 private:
  std::int64_t& priority(dice& luck, std::size_t thread) {
    while (of_thread_.size() <= thread) {
      of_thread_.push_back(static_cast<std::int64_t>(luck.below(1 << 30)));
    }
    return of_thread_[thread];
  }

  std::pmr::vector<std::int64_t> of_thread_;
  std::int64_t lowest_ = 0;
  unsigned stubborn_ = 0;
  std::pmr::vector<std::uint64_t> drops_;
};

}  // namespace tidypool::scheduler
