// Threads that spin leave a random schedule with thousands of choices, few of which can be taken
// out alone: each decides who is where when the next one comes. Sparse schedules near the failing
// one often fail too, and a whole sample of them costs as little as a few replays.

#include "proptests/scheduler/strategies/dice.hpp"
#include "proptests/scheduler/strategies/strategies.hpp"

namespace tidypool::scheduler {
namespace {

class thinner final : public chooser {
 public:
  thinner(std::pmr::memory_resource& heap, const token& failure, std::uint64_t schedules)
      : guide_(heap, failure, matching::by_landmarks),
        most_choices_(failure.choices.size() / 2),
        schedules_(schedules) {}

  std::optional<std::uint64_t> begin() override {
    if (index_ == schedules_) return std::nullopt;
    luck_ = dice(mix(most_choices_, index_));
    choices_ = 0;
    keeping_odds_ = luck_.among({0, 1, 2, 4});
    keeping_odds_in_loops_ = luck_.among({0, 0, 4, 32});
    adding_odds_ = luck_.among({0, 2, 4, 16, 64, 256, 1024});
    adds_in_loops_ = luck_.one_in(2);
    return index_++;
  }

  interests wants() const override { return guide_.wants(); }
  bool stops_at(const site& at) const override { return guide_.stops_at(at); }

  std::size_t pick(const decision& now) override {
    std::size_t index = keeps(now.at) ? guide_.pick(now) : now.usual;
    if (index == now.usual && adds(now.at)) index = luck_.below(now.options.size());
    return index == now.usual || ++choices_ > most_choices_ ? now.usual : index;
  }

  std::uint64_t answer(const question& now) override {
    const std::uint64_t before = guide_.answer(now);
    if (!now.preempts || (before != 0 && keeps(now.at))) return before;
    return adds(now.at) && ++choices_ <= most_choices_ ? luck_.below(now.count) : 0;
  }

 private:
  static bool is_in_a_loop(const site& at) { return at.landmark.visit >= 2; }
  bool keeps(const site& at) {
    return luck_.one_in(is_in_a_loop(at) ? keeping_odds_in_loops_ : keeping_odds_);
  }
  bool adds(const site& at) {
    return (adds_in_loops_ || !is_in_a_loop(at)) && luck_.one_in(adding_odds_);
  }

  replay_chooser guide_;
  const std::uint64_t most_choices_, schedules_;
  std::uint64_t index_ = 0;

  // Of this schedule. Odds of 0 mean never.
  dice luck_;
  std::uint64_t choices_ = 0;
  std::uint64_t keeping_odds_ = 0, keeping_odds_in_loops_ = 0, adding_odds_ = 0;
  bool adds_in_loops_ = false;
};

}  // namespace

std::shared_ptr<chooser> make_thinner(const token& failure, std::uint64_t schedules) {
  const std::size_t size = sizeof(thinner) + (failure.choices.size() + 4) * sizeof(choice);
  return make_with_shared_heap<thinner>(size, failure, schedules);
}

}  // namespace tidypool::scheduler
