#include <algorithm>
#include <vector>

#include "proptests/scheduler/search/strategies.hpp"

namespace tidypool::scheduler {
namespace {

/// The same numbers on every platform, which the standard's distributions do not promise.
class dice {
 public:
  explicit dice(std::uint64_t seed = 0) : seed_(seed) {}

  std::uint64_t below(std::uint64_t limit) {
    const std::uint64_t bits = mix(++rolls_, seed_);
    return limit >> 32 != 0 ? bits % limit : (bits >> 32) * limit >> 32;
  }
  bool one_in(std::uint64_t odds) { return odds != 0 && below(odds) == 0; }

  std::uint64_t among(std::initializer_list<std::uint64_t> values) {
    return values.begin()[below(values.size())];
  }

  /// The index of an option of that kind, each as likely as any other.
  std::optional<std::size_t> option_that(move how, std::span<const option> options) {
    const auto count = static_cast<std::uint64_t>(std::ranges::count(options, how, &option::how));
    if (count == 0) return std::nullopt;
    std::uint64_t skip = below(count);
    for (std::size_t index = 0;; ++index) {
      if (options[index].how == how && skip-- == 0) return index;
    }
  }

 private:
  std::uint64_t seed_;
  std::uint64_t rolls_ = 0;
};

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

class sampler final : public chooser {
 public:
  sampler(std::pmr::memory_resource& heap, check::strategy strategy, std::uint64_t seed, lane part,
          rendezvous& shared, const token* guide)
      : strategy_(strategy),
        seed_(seed),
        part_(part),
        shared_(shared),
        next_(part.index * block_size),
        priorities_(heap) {
    if (guide != nullptr) guide_.emplace(heap, *guide), guides_length_ = guide->steps;
  }

  std::optional<std::uint64_t> begin() override {
    std::uint64_t index = 0;
    do {
      index = next_++;
      if (next_ % block_size == 0) next_ += (part_.count - 1) * block_size;
    } while (index < shared_.start_at);
    if (index >= __atomic_load_n(&shared_.stop_at, __ATOMIC_RELAXED)) return std::nullopt;

    luck_ = dice(mix(mix(seed_, 0), index));
    // No one rate suits every fault, so each schedule draws its own. Odds of 0 mean never.
    switch_odds_ = luck_.among({1, 2, 4, 12});
    expiry_odds_ = luck_.among({0, 4, 16, 64});
    spurious_odds_ = luck_.among({0, 0, 8, 64});
    by_priority_ = strategy_ == check::strategy::pct ||
                   (strategy_ == check::strategy::mixed && index % 2 == 1);
    // The schedule before gives the length to expect, but only in a block, which is never split.
    const std::uint64_t expected = index % block_size == 0 ? 8 << luck_.below(6) : position_ + 2;
    if (by_priority_) priorities_.deal(luck_, expected, index % 16 == 15 ? 400 : 0);
    position_ = 0;
    values_ = dice(mix(mix(seed_, 1), index));
    value_odds_ = values_.among({2, 4, 16, 64});
    // Real threads run for thousands of steps on end.
    steps_to_run_on_ = index % 256 == 12 ? 65'536 : index % 32 == 12 ? 4'096 : 0;
    guided_steps_ = guide_ && index % 2 == 0 ? values_.below(guides_length_ + 2) : 0;
    return index;
  }

  std::size_t pick(const decision& now) override {
    if (now.options.size() == 1) return 0;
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
    if (by_priority_) return priorities_.pick(luck_, now, position);
    const bool can_go_on = now.options[now.usual].thread == now.at.thread;
    if (can_go_on && !luck_.one_in(switch_odds_)) return now.usual;
    return luck_.option_that(move::run, now.options).value();
  }

  std::uint64_t answer(const question& now) override {
    if (!now.preempts) return values_.below(now.count);
    return values_.one_in(value_odds_) ? 1 + values_.below(now.count - 1) : 0;
  }

 private:
  check::strategy strategy_;
  std::uint64_t seed_;
  lane part_;
  rendezvous& shared_;
  std::uint64_t next_;

  dice luck_;
  std::uint64_t switch_odds_ = 0;
  std::uint64_t expiry_odds_ = 0;
  std::uint64_t spurious_odds_ = 0;
  bool by_priority_ = false;
  priorities priorities_;
  std::uint64_t position_ = 0;  // Decisions so far that had more than one option.
  dice values_;
  std::uint64_t value_odds_ = 0;
  std::uint64_t steps_to_run_on_ = 0;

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
