#include <algorithm>

#include "proptests/scheduler/strategies/conflicts.hpp"
#include "proptests/scheduler/strategies/novelty.hpp"
#include "proptests/scheduler/strategies/priorities.hpp"
#include "proptests/scheduler/strategies/strategies.hpp"

namespace tidypool::scheduler {
namespace {

class sampler final : public chooser {
 public:
  sampler(std::pmr::memory_resource& heap, check::strategy strategy, std::uint64_t seed, lane part,
          rendezvous& shared, const token* guide)
      : strategy_(strategy), seed_(seed), part_(part), shared_(shared), priorities_(heap) {
    if (guide != nullptr) guide_.emplace(heap, *guide), guides_length_ = guide->steps;
  }

  [[gnu::flatten]] std::optional<std::uint64_t> begin() override {
    const std::uint64_t end = __atomic_load_n(&shared_.stop_at, __ATOMIC_RELAXED);
    next_ = std::max(next_, shared_.start_at);
    while (next_ < end && !part_.has(next_)) next_ += block_size - next_ % block_size;
    if (next_ >= end) return std::nullopt;
    const std::uint64_t index = next_++;

    luck_ = dice(mix(mix(seed_, 0), index));
    // No one rate suits every fault, so each schedule draws its own. Odds of 0 mean never.
    switch_odds_ = luck_.among({1, 2, 4, 12});
    expiry_odds_ = luck_.among({0, 4, 16, 64});
    spurious_odds_ = luck_.among({0, 0, 8, 64});
    way_ = strategy_ == check::strategy::mixed ? mixture[index % block_size] : strategy_;
    takes_census_ = strategy_ == check::strategy::mixed
                        ? index % block_size == 4
                        : way_ == check::strategy::conflicts && index % 4 == 0;
    if (takes_census_) conflicts_.forget();
    if (way_ == check::strategy::conflicts) conflicts_.deal(luck_);
    // The schedule before gives the length to expect, but only in a block, which is never split.
    const std::uint64_t expected = index % block_size == 0 ? 8 << luck_.below(6) : position_ + 2;
    if (way_ == check::strategy::pct) priorities_.deal(luck_, expected, index % 16 == 11 ? 400 : 0);
    position_ = 0;
    values_ = dice(mix(mix(seed_, 1), index));
    value_odds_ = values_.among({2, 4, 16, 64});
    // Real threads run for thousands of steps on end.
    steps_to_run_on_ = index % 256 == 12 ? 65'536 : index % 32 == 12 ? 4'096 : 0;
    guided_steps_ = guide_ && index % 2 == 0 ? values_.below(guides_length_ + 2) : 0;
    const auto series = strategy_ == check::strategy::mixed ? lane::series_of(index) : std::nullopt;
    is_steered_ = series.has_value();
    // A back-off costs real time, and seldom has a fault at its end.
    helps_holders_ = is_steered_ || (index % 16 != 11 && index % 16 != 2);
    if (is_steered_ && std::exchange(series_, series) != series) novelty_.forget();
    if (is_steered_) novelty_.deal(luck_);
    return index;
  }

  [[gnu::flatten]] std::size_t pick(const decision& now) override {
    if (is_steered_) return steer(now);
    conflicts_.see(now.done);
    const std::size_t index = now.options.size() == 1 ? 0 : or_its_holder(now, choose(now));
    if (takes_census_) conflicts_.note(now.options[index]);
    return index;
  }

  interests wants() const override {
    const bool by_conflicts = way_ == check::strategy::conflicts;
    return {.footprints = by_conflicts || is_steered_,
            .events = takes_census_ || by_conflicts || is_steered_};
  }

  std::uint64_t answer(const question& now) override {
    conflicts_.see(now.done);
    if (!is_steered_) return now.step < guided_steps_ ? guide_->answer(now) : draw(now);
    novelty_.see(now);
    const std::optional<std::uint32_t> kept = novelty_.follow();
    const std::uint64_t value = kept ? *kept % now.count : draw(now);
    novelty_.note_choice(value);
    return value;
  }

 private:
  using enum check::strategy;
  static constexpr check::strategy mixture[block_size] = {random, pct,       random,    pct,
                                                          random, conflicts, conflicts, conflicts};

  std::uint64_t draw(const question& now) {
    if (!now.preempts) return values_.below(now.count);
    return values_.one_in(value_odds_) ? 1 + values_.below(now.count - 1) : 0;
  }

  [[gnu::noinline]] std::size_t steer(const decision& now) {
    novelty_.see(now);
    std::size_t index = 0;
    if (now.options.size() > 1) {
      const std::optional<std::uint32_t> kept = novelty_.follow();
      index = or_its_holder(now, kept ? *kept % now.options.size() : choose(now));
      novelty_.note_choice(index);
    }
    novelty_.note(now.options[index]);
    return index;
  }

  /// In place of a thread that would try a lock in vain once more.
  std::size_t or_its_holder(const decision& now, std::size_t index) const {
    const auto holder = now.options[index].holder;
    if (!holder || !helps_holders_) return index;
    const auto its = std::ranges::find(now.options, *holder, &option::thread);
    return its != now.options.end() && its->how == move::run ? its - now.options.begin() : index;
  }

  std::size_t choose(const decision& now) {
    const std::uint64_t position = position_++;
    if (now.step < guided_steps_) return guide_->pick(now);
    const move usual = now.options[now.usual].how;
    if (steps_to_run_on_ > 0 && usual == move::run) {
      --steps_to_run_on_;
      if (now.runs_on) return *now.runs_on;
      if (now.options[now.usual].thread == now.at.thread && !values_.one_in(4'096))
        return now.usual;
    }
    if (usual == move::notify) return luck_.below(now.options.size());
    if (luck_.one_in(expiry_odds_)) {
      if (const auto timer = luck_.option_that(move::expire, now.options)) return *timer;
    }
    if (luck_.one_in(spurious_odds_)) {
      if (const auto waiter = luck_.option_that(move::spurious, now.options)) return *waiter;
    }
    if (usual == move::expire) return now.usual;
    if (is_steered_) return novelty_.pick(luck_, now);
    if (way_ == check::strategy::pct) return priorities_.pick(luck_, now, position);
    if (way_ == check::strategy::conflicts) return conflicts_.pick(luck_, now);
    const bool can_go_on = now.options[now.usual].thread == now.at.thread;
    if (can_go_on && !luck_.one_in(switch_odds_)) return now.usual;
    return luck_.option_that(move::run, now.options).value();
  }

  check::strategy strategy_;
  std::uint64_t seed_;
  lane part_;
  rendezvous& shared_;
  std::uint64_t next_ = 0;

  dice luck_;
  std::uint64_t switch_odds_ = 0;
  std::uint64_t expiry_odds_ = 0;
  std::uint64_t spurious_odds_ = 0;
  check::strategy way_{};
  bool takes_census_ = false, helps_holders_ = false;
  priorities priorities_;
  scheduler::conflicts conflicts_;
  std::uint64_t position_ = 0;  // Decisions so far that had more than one option.
  dice values_;
  std::uint64_t value_odds_ = 0;
  std::uint64_t steps_to_run_on_ = 0;

  bool is_steered_ = false;
  std::optional<std::uint64_t> series_;
  novelty novelty_;

  std::optional<replay_chooser> guide_;
  std::uint64_t guides_length_ = 0;
  std::uint64_t guided_steps_ = 0;
};

}  // namespace

std::shared_ptr<chooser> make_sampler(check::strategy strategy, std::uint64_t seed, lane part,
                                      rendezvous& shared, const token* guide) {
  return make_with_shared_heap<sampler>(256 << 20, strategy, seed, part, shared, guide);
}

}  // namespace tidypool::scheduler
