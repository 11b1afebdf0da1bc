// An exhaustive search within a bound on preemptions. It lists the schedules that have none, then
// those that have one, and so on, so that the simplest failure comes first. A branch that costs a
// preemption is put off until the next round, so no schedule runs twice (Musuvathi and Qadeer, PLDI
// 2007).
//
// The reduction is a cache. A schedule so far is summed up by its happens-before order, and a
// choice that was searched from an equal state is not searched again: it had as many preemptions to
// spare then, or more. Unlike sleep sets and source sets, this stays sound under a bound.

#include <algorithm>
#include <deque>
#include <vector>

#include "proptests/scheduler/strategies/order_hash.hpp"
#include "proptests/scheduler/strategies/strategies.hpp"

namespace tidypool::scheduler {
namespace {

class searched_choices {
 public:
  explicit searched_choices(std::pmr::memory_resource& heap) : keys_(1024, &heap) {}

  bool has(std::uint64_t key) { return slot_for(key) != 0; }

  /// Returns whether it is new.
  bool claim(std::uint64_t key) {
    constexpr std::size_t most_slots = 1 << 26;  // Past it, the search is slower.
    if (2 * used_ > keys_.size() && keys_.size() < most_slots) grow();
    std::uint64_t& slot = slot_for(key);
    if (slot != 0) return false;
    if (4 * used_ <= 3 * keys_.size()) slot = key, ++used_;
    return true;
  }

 private:
  std::uint64_t& slot_for(std::uint64_t key) {
    for (std::uint64_t index = key;; ++index) {
      std::uint64_t& slot = keys_[index & (keys_.size() - 1)];
      if (slot == 0 || slot == key) return slot;
    }
  }

  void grow() {
    std::pmr::vector<std::uint64_t> old(2 * keys_.size(), keys_.get_allocator());
    old.swap(keys_);
    for (const std::uint64_t key : old) {
      if (key != 0) slot_for(key) = key;
    }
  }

  std::pmr::vector<std::uint64_t> keys_;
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
        deviations_(&heap),
        put_off_(&heap),
        way_in_(&heap),
        order_(heap) {
    covered.reduced = limits.reduction == check::reduction::always;
  }

  std::optional<std::uint64_t> begin() override {
    if (schedules_++ > 0 && !move_on()) return std::nullopt;
    const std::uint64_t index = __atomic_fetch_add(&shared_.spent, 1, __ATOMIC_RELAXED);
    if (index >= __atomic_load_n(&shared_.stop_at, __ATOMIC_RELAXED)) return std::nullopt;
    depth_ = 0;
    coasting_ = deviated_ = false;
    long_turn_.reset();
    order_.reset();
    step_is_local_ = true;
    return index;
  }

  interests wants() const override {
    return {.footprints = limits_.reduction != check::reduction::never};
  }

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
  static constexpr std::uint32_t none = ~0U;

  struct branch {
    std::size_t option;
    bool preempts;
    std::uint64_t key;
  };

  /// A decision on the current path. Its branches run from `first` to the next node's.
  struct node {
    std::uint64_t fingerprint;
    std::size_t first;
    std::size_t taken;
    bool goes_on;                    // Its first branch leaves the turn where it is.
    std::uint32_t deviation = none;  // That of the branch which is taken, once it has been noted.
  };

  /// Where a path takes another branch than the first. Paths share those that they begin with.
  struct deviation {
    std::uint32_t before, depth, option;
  };

  /// A branch for the next round.
  struct start {
    std::uint64_t key;
    std::uint32_t fingerprint, deviation;
  };

  void absorb(const position& now) {
    order_.absorb(now.at.thread, now.done);
    step_is_local_ = step_is_local_ && now.done.is_local();
  }

  /// The branch of the current path, or the first of a new node.
  template <class BranchOut>
  std::optional<std::size_t> follow(const position& now, std::size_t count, BranchOut branch_out) {
    if (coasting_) return std::nullopt;
    if (depth_ == path_.size()) {
      branch_out();
      // A schedule cannot be abandoned, so it runs to its end.
      coasting_ = way_in_.empty() ? !settle_on_a_branch() : !follow_the_way_in();
    } else if (path_[depth_].fingerprint != mix(now.fingerprint, count)) {
      coasting_ = covered.diverged = true;
    }
    if (coasting_) return std::nullopt;
    return branches_[path_[depth_++].taken].option;
  }

  /// Up to the branch that was put off, all others belong to an earlier round.
  bool follow_the_way_in() {
    node& last = path_.back();
    const deviation next = deviations_[way_in_.back()];
    if (next.depth == depth_) {
      const auto own = std::span(branches_).subspan(last.first);
      const auto wanted = std::ranges::find(own, next.option, &branch::option);
      last.deviation = way_in_.back();
      way_in_.pop_back();
      const bool is_elsewhere = way_in_.empty() && std::uint32_t(last.fingerprint) != way_ins_end_;
      if (wanted == own.end() || is_elsewhere) return covered.diverged = true, false;
      own.front() = *wanted;
      last.goes_on = false;
    }
    branches_.resize(last.first + 1);
    return true;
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
    branches_.push_back({option, preempts, key});
  }

  /// The thread spins, so running on has led nowhere that giving way does not.
  void cut_turn_short() {
    constexpr unsigned patient_turns = 8;
    constexpr std::uint64_t brief_turn = 4096;
    if (!coasting_ && long_turn_->depth < path_.size()) {
      branches_.resize(path_[long_turn_->depth].first);
      path_.resize(depth_ = long_turn_->depth);
      way_in_.clear();
      covered.turn_cut_at = limits_.longest_turn;
      if (++turns_cut_ == patient_turns)
        limits_.longest_turn = std::min(limits_.longest_turn, brief_turn);
    }
    coasting_ = true;
    long_turn_.reset();
  }

  /// Skips the last node's branches that need no search now, and removes the node if none is left.
  bool settle_on_a_branch() {
    node& last = path_.back();
    for (; last.taken < branches_.size(); ++last.taken) {
      const branch& next = branches_[last.taken];
      if (next.preempts) {
        put_off(next);
      } else if (claim(next.key)) {
        return true;
      }
    }
    branches_.resize(last.first);
    path_.pop_back();
    return false;
  }

  bool claim(std::uint64_t key) {
    return limits_.reduction == check::reduction::never || searched_.claim(key) || !covered.reduced;
  }

  std::uint32_t add_deviation(std::uint32_t before, std::size_t depth, std::size_t option) {
    deviations_.push_back({before, std::uint32_t(depth), std::uint32_t(option)});
    return deviations_.size() - 1;
  }

  void put_off(const branch& later) {
    constexpr std::size_t most_deviations = 20'000'000;
    if (covered.reduced && searched_.has(later.key)) return;
    if (bound_ == limits_.preemptions) return void(bound_mattered_ = true);
    if (deviations_.size() > most_deviations) return void(is_too_large_ = true);
    std::uint32_t before = none;
    for (std::size_t depth = 0; depth + 1 < path_.size(); ++depth) {
      node& one = path_[depth];
      if (one.taken != one.first && one.deviation == none) {
        one.deviation = add_deviation(before, depth, branches_[one.taken].option);
      }
      if (one.deviation != none) before = one.deviation;
    }
    put_off_.push_back({later.key, std::uint32_t(path_.back().fingerprint),
                        add_deviation(before, path_.size() - 1, later.option)});
  }

  /// Finds the next path, or returns false at the end of the search.
  bool move_on() {
    if (depth_ < path_.size() || !way_in_.empty()) covered.diverged = true;
    if (covered.diverged) return false;
    covered.reduced = covered.reduced || should_begin_reducing();
    while (!path_.empty()) {
      ++path_.back().taken;
      path_.back().deviation = none;
      if (settle_on_a_branch()) return true;
    }
    while (round_left_ > 0 || begin_round()) {
      const start next = put_off_.front();
      put_off_.pop_front();
      covered.left =
          double(round_left_--) * double(schedules_ - round_began_at_) / double(++round_done_);
      if (!claim(next.key)) continue;
      for (std::uint32_t one = next.deviation; one != none; one = deviations_[one].before) {
        way_in_.push_back(one);
      }
      way_ins_end_ = next.fingerprint;
      return true;
    }
    return false;
  }

  bool begin_round() {
    covered.bounds_finished = bound_ + 1;
    covered.left = 0;
    if (is_too_large_) return false;
    covered.finished = put_off_.empty();
    covered.unbounded = covered.finished && !bound_mattered_;
    ++bound_;
    round_left_ = put_off_.size();
    round_done_ = 0;
    round_began_at_ = schedules_ - 1;
    return !covered.finished;
  }

  /// The reduction assumes that threads share nothing out of the scheduler's sight. A search that
  /// is small enough does without that assumption.
  bool should_begin_reducing() const {
    return limits_.reduction == check::reduction::automatic &&
           (schedules_ - 1) * part_.count >= allowance_;
  }

  struct long_turn {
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

  unsigned bound_ = 0;
  bool bound_mattered_ = false, is_too_large_ = false;
  std::uint64_t round_left_ = 0, round_done_ = 0, round_began_at_ = 0;
  std::pmr::vector<node> path_;
  std::pmr::vector<branch> branches_;
  searched_choices searched_;
  std::pmr::deque<deviation> deviations_;
  std::pmr::deque<start> put_off_;          // The rest of this round's, and then the next one's.
  std::pmr::vector<std::uint32_t> way_in_;  // The deviations up to such a branch, the last first.
  std::uint32_t way_ins_end_ = 0;

  // Of this schedule.
  order_hash order_;
  bool step_is_local_ = true;
  std::size_t depth_ = 0;
  bool deviated_ = false;
  bool coasting_ = false;
  /// From where the running thread ran on, when fairness would have had it give way.
  std::optional<long_turn> long_turn_;
};

}  // namespace

std::shared_ptr<exhaustive_chooser> make_exhaustive(const bounds& limits, lane part,
                                                    rendezvous& shared) {
  return make_with_shared_heap<exhaustive>(std::size_t{2} << 30, limits, part, shared);
}

}  // namespace tidypool::scheduler
