// Depth-first search, in rounds that allow 0, 1, 2... preemptions, so that the simplest failure
// comes first.
//
// The reduction is a cache. A schedule so far is summed up by its happens-before order, and a
// choice that was searched from an equal state, with at least as many preemptions to spare, is not
// searched again. Unlike sleep sets and persistent sets, this stays sound under a preemption bound.

#include <algorithm>
#include <vector>

#include "proptests/scheduler/strategies/order_hash.hpp"
#include "proptests/scheduler/strategies/strategies.hpp"

namespace tidypool::scheduler {
namespace {

/// For each choice that was searched, the most preemptions that it had to spare.
class searched_choices {
 public:
  explicit searched_choices(std::pmr::memory_resource& heap) : slots_(1024, &heap) {}

  /// Returns whether it still needs a search.
  bool claim(std::uint64_t key, unsigned spare) {
    constexpr std::size_t most_slots = 1 << 25;  // Past it, the search is slower.
    if (2 * used_ > slots_.size() && slots_.size() < most_slots) grow();
    slot& place = slot_for(key);
    if (place.spare_plus_one > spare) return false;
    if (place.spare_plus_one == 0 && 4 * used_ > 3 * slots_.size()) return true;
    if (place.spare_plus_one == 0) ++used_;
    place = {key, std::uint64_t{spare} + 1};
    return true;
  }

  void clear() {
    if (std::exchange(used_, 0) > 0) std::ranges::fill(slots_, slot{});
  }

 private:
  struct slot {
    std::uint64_t key, spare_plus_one;
  };

  slot& slot_for(std::uint64_t key) {
    for (std::uint64_t index = key;; ++index) {
      slot& place = slots_[index & (slots_.size() - 1)];
      if (place.spare_plus_one == 0 || place.key == key) return place;
    }
  }

  void grow() {
    std::pmr::vector<slot> old(2 * slots_.size(), slots_.get_allocator());
    old.swap(slots_);
    for (const slot& known : old) {
      if (known.spare_plus_one != 0) slot_for(known.key) = known;
    }
  }

  std::pmr::vector<slot> slots_;
  std::size_t used_ = 0;
};

class exhaustive final : public exhaustive_chooser {
 public:
  exhaustive(std::pmr::memory_resource& heap, const bounds& limits, lane part, rendezvous& shared)
      : limits_(limits),
        part_(part),
        shared_(shared),
        allowance_(std::min<std::uint64_t>(shared.stop_at / 3, 10'000)),
        path_(&heap),
        branches_(&heap),
        searched_(heap),
        order_(heap) {
    covered.reduced = limits.reduction == check::reduction::always;
  }

  std::optional<std::uint64_t> begin() override {
    if (schedules_++ > 0 && !move_on()) return std::nullopt;
    const std::uint64_t index = __atomic_fetch_add(&shared_.spent, 1, __ATOMIC_RELAXED);
    if (index >= __atomic_load_n(&shared_.stop_at, __ATOMIC_RELAXED)) return std::nullopt;
    depth_ = 0;
    spare_ = bound_;
    coasting_ = deviated_ = false;
    long_turn_.reset();
    order_.reset();
    step_is_local_ = true;
    return index;
  }

  interests wants() const override { return {.footprints = covered.reduced}; }

  std::size_t pick(const decision& now) override {
    absorb(now);
    if (long_turn_ && long_turn_->thread != now.at.thread) long_turn_.reset();
    if (long_turn_ && now.step - long_turn_->step >= limits_.longest_turn) cut_turn_short();
    // In a turn that has run on, to give way is a preemption like any other.
    const bool runs_on = long_turn_ && now.runs_on;
    const std::size_t usual = runs_on ? *now.runs_on : now.usual;
    const auto branch_out = [&] {
      drop_preemptions_of_a_local_step(now);
      const option& first = now.options[usual];
      open_node(
          now, now.options.size(),
          first.thread == now.at.thread && first.how == move::run && (runs_on || !now.polling));
      for (std::size_t count = 0; count < now.options.size(); ++count) {
        const std::size_t index = count == 0 ? usual : count <= usual ? count - 1 : count;
        const option& one = now.options[index];
        add_branch(index, count > 0 && (runs_on || one.preempts), count == 0,
                   mix(mix(order_.state(), order_.history_of(one.thread)),
                       static_cast<unsigned>(one.how)));
      }
    };
    const std::size_t taken = follow(now, now.options.size(), branch_out).value_or(now.usual);
    deviated_ = deviated_ || taken != now.usual;
    if (!long_turn_ && taken == now.runs_on) long_turn_ = {now.at.thread, now.step, depth_};
    const option& chosen = now.options[taken];
    if (chosen.how == move::notify) return taken;
    order_.absorb(chosen.thread, static_cast<unsigned>(chosen.how));
    step_is_local_ = true;
    return taken;
  }

  std::uint64_t answer(const question& now) override {
    constexpr std::uint64_t most_values = 1 << 20;
    absorb(now);
    if (now.count > most_values) return covered.drew_at_random = true, 0;
    const auto branch_out = [&] {
      open_node(now, now.count, false);
      for (std::uint64_t value = 0; value < now.count; ++value) {
        add_branch(value, value > 0 && now.preempts, value == 0,
                   mix(mix(~order_.state(), order_.history_of(now.at.thread)), value));
      }
    };
    const std::uint64_t taken = follow(now, now.count, branch_out).value_or(0);
    deviated_ = deviated_ || taken != 0;
    order_.absorb(now.at.thread, taken);
    return taken;
  }

 private:
  struct branch {
    std::size_t option;
    unsigned spare;  // Preemptions left after it.
    std::uint64_t key;
  };

  /// A decision on the current path. Its branches run from `first` to the next node's.
  struct node {
    std::uint64_t fingerprint;
    std::size_t first;
    std::size_t taken;
    bool goes_on;  // Its first branch leaves the turn where it is.
  };

  void absorb(const position& now) {
    if (covered.reduced) order_.absorb(now.at.thread, now.done);
    step_is_local_ = step_is_local_ && now.done.is_local();
  }

  /// The branch of the current path, or the first of a new node.
  template <class BranchOut>
  std::optional<std::size_t> follow(const position& now, std::size_t count, BranchOut branch_out) {
    if (coasting_) return std::nullopt;
    if (depth_ == path_.size()) {
      branch_out();
      coasting_ = !settle_on_a_branch();  // A schedule cannot be abandoned, so it runs to its end.
    } else if (path_[depth_].fingerprint != mix(now.fingerprint, count)) {
      coasting_ = covered.diverged = true;
    }
    if (coasting_) return std::nullopt;
    const branch& taken = branches_[path_[depth_++].taken];
    spare_ = taken.spare;
    return taken.option;
  }

  /// A step that no other thread can see commutes with all of theirs, so whatever preempting it
  /// would reach, preempting the next step reaches too.
  void drop_preemptions_of_a_local_step(const decision& now) {
    if (!covered.reduced || !step_is_local_ || now.at.minor != 0 || path_.empty()) return;
    const node& before = path_.back();
    if (before.goes_on && before.taken == before.first) branches_.resize(before.first + 1);
  }

  void open_node(const position& now, std::size_t count, bool goes_on) {
    path_.push_back({mix(now.fingerprint, count), branches_.size(), branches_.size(), goes_on});
  }

  void add_branch(std::size_t option, bool preempts, bool is_first, std::uint64_t key) {
    // Lanes share out the first deviation of each schedule.
    if (!is_first && !deviated_ && mix(depth_, option) % part_.count != part_.index) return;
    if (preempts && spare_ == 0) {
      bound_mattered_ = true;
      return;
    }
    branches_.push_back({option, spare_ - (preempts ? 1 : 0), key});
  }

  /// The thread spins, so running on has led nowhere that giving way does not.
  void cut_turn_short() {
    constexpr unsigned patient_turns = 8;
    constexpr std::uint64_t brief_turn = 4096;
    if (!coasting_ && long_turn_->depth < path_.size()) {
      branches_.resize(path_[long_turn_->depth].first);
      path_.resize(depth_ = long_turn_->depth);
      covered.turn_cut_at = limits_.longest_turn;
      if (++turns_cut_ == patient_turns)
        limits_.longest_turn = std::min(limits_.longest_turn, brief_turn);
    }
    coasting_ = true;
    long_turn_.reset();
  }

  /// Skips the last node's branches that need no search, and removes the node if none is left.
  bool settle_on_a_branch() {
    node& last = path_.back();
    while (last.taken < branches_.size() && !claim(branches_[last.taken])) ++last.taken;
    if (last.taken < branches_.size()) return true;
    branches_.resize(last.first);
    path_.pop_back();
    return false;
  }

  bool claim(const branch& next) {
    return !covered.reduced || searched_.claim(next.key, next.spare);
  }

  /// Finds the next path, or returns false at the end of the search.
  bool move_on() {
    if (depth_ < path_.size()) covered.diverged = true;
    if (covered.diverged) return false;
    while (!path_.empty()) {
      ++path_.back().taken;
      if (!settle_on_a_branch()) continue;
      if (should_begin_reducing()) {
        covered.reduced = true;
        begin_round();
      }
      return true;
    }
    covered.bounds_finished = bound_ + 1;
    if (bound_ == limits_.preemptions || !bound_mattered_) {
      covered.unbounded = !bound_mattered_;
      covered.finished = true;
      return false;
    }
    ++bound_;
    begin_round();
    return true;
  }

  /// The reduction assumes that threads share nothing out of the scheduler's sight. A search that
  /// is small enough does without that assumption.
  bool should_begin_reducing() const {
    return limits_.reduction == check::reduction::automatic && !covered.reduced &&
           (schedules_ - 1) * part_.count >= allowance_;
  }

  void begin_round() {
    path_.clear();
    branches_.clear();
    searched_.clear();
    bound_mattered_ = false;
  }

  struct turn {
    std::uint16_t thread;
    std::uint64_t step;
    std::size_t depth;
  };

  bounds limits_;
  lane part_;
  rendezvous& shared_;
  std::uint64_t allowance_;
  std::uint64_t schedules_ = 0;
  unsigned turns_cut_ = 0;

  // Of this round.
  unsigned bound_ = 0;
  bool bound_mattered_ = false;
  std::pmr::vector<node> path_;
  std::pmr::vector<branch> branches_;
  searched_choices searched_;

  // Of this schedule.
  order_hash order_;
  bool step_is_local_ = true;
  std::size_t depth_ = 0;
  unsigned spare_ = 0;
  bool deviated_ = false;
  bool coasting_ = false;
  /// From where the running thread ran on, when fairness would have had it give way.
  std::optional<turn> long_turn_;
};

}  // namespace

std::shared_ptr<exhaustive_chooser> make_exhaustive(const bounds& limits, lane part,
                                                    rendezvous& shared) {
  return make_with_shared_heap<exhaustive>(std::size_t{2} << 30, limits, part, shared);
}

}  // namespace tidypool::scheduler
