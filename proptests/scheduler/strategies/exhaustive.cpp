// Depth-first search, in rounds that allow 0, 1, 2... preemptions, so that the simplest failure
// comes first.
//
// The reduction is a cache. The engine sums up a schedule so far by its happens-before order, and a
// choice that was searched from an equal state, with at least as many preemptions to spare, is not
// searched again. Unlike sleep sets and persistent sets, this stays sound under a preemption bound.

#include <algorithm>
#include <unordered_map>
#include <vector>

#include "proptests/scheduler/strategies/strategies.hpp"

namespace tidypool::scheduler {
namespace {

class exhaustive final : public chooser {
 public:
  exhaustive(const check::settings& settings, lane part, rendezvous& shared, ledger& record)
      : settings_(settings), part_(part), shared_(shared), ledger_(record) {
    ledger_.reduced = settings.reduction == check::reduction::always;
  }

  std::optional<std::uint64_t> begin() override {
    if (ledger_.schedules > 0 && !move_on()) return std::nullopt;
    const std::uint64_t index = __atomic_fetch_add(&shared_.spent, 1, __ATOMIC_RELAXED);
    if (index >= __atomic_load_n(&shared_.stop_at, __ATOMIC_RELAXED)) return std::nullopt;
    depth_ = 0;
    spare_ = bound_;
    coasting_ = diverged_ = deviated_ = false;
    return index;
  }

  std::size_t pick(const decision& now) override {
    if (coasting_) return now.usual;
    if (depth_ == path_.size()) {
      branch_out(now);
    } else if (path_[depth_].fingerprint != mix(now.fingerprint, now.options.size())) {
      coasting_ = diverged_ = true;
    }
    if (coasting_) return now.usual;
    const branch& taken = branches_[path_[depth_++].taken];
    spare_ = taken.spare;
    deviated_ = deviated_ || taken.option != now.usual;
    return taken.option;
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

  void branch_out(const decision& now) {
    // A step that no other thread can see commutes with all of theirs, so whatever preempting it
    // would reach, preempting the next step reaches too.
    if (ledger_.reduced && now.after_local_step && !path_.empty()) {
      const node& before = path_.back();
      if (before.goes_on && before.taken == before.first) branches_.resize(before.first + 1);
    }
    const std::size_t first = branches_.size();
    add_branch(now, now.usual);
    for (std::size_t index = 0; index < now.options.size(); ++index) {
      // Lanes share out the first deviation of each schedule.
      const bool ours = deviated_ || mix(depth_, index) % part_.count == part_.index;
      if (index != now.usual && ours) add_branch(now, index);
    }
    const option& usual = now.options[now.usual];
    path_.push_back(
        {.fingerprint = mix(now.fingerprint, now.options.size()),
         .first = first,
         .taken = first,
         .goes_on = usual.thread == now.thread && usual.how == move::run && !now.polling});
    coasting_ = !settle_on_a_branch();  // A schedule cannot be abandoned, so it runs to its end.
  }

  void add_branch(const decision& now, std::size_t index) {
    const option& choice = now.options[index];
    if (choice.preempts && spare_ == 0) {
      bound_mattered_ = true;
      return;
    }
    const std::uint64_t key =
        mix(mix(now.state, choice.history), static_cast<unsigned>(choice.how));
    branches_.push_back({index, spare_ - (choice.preempts ? 1 : 0), key});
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
    constexpr std::size_t largest_cache =
        20'000'000;  // About 800 MB. Past it, the search is slower.
    if (!ledger_.reduced) return true;
    const auto known = searched_.find(next.key);
    if (known == searched_.end()) {
      if (searched_.size() < largest_cache) searched_.emplace(next.key, next.spare);
      return true;
    }
    if (known->second >= next.spare) return false;
    known->second = next.spare;
    return true;
  }

  /// Finds the next path, or returns false at the end of the search.
  bool move_on() {
    if (diverged_ || depth_ < path_.size()) return recover();
    while (!path_.empty()) {
      ++path_.back().taken;
      if (!settle_on_a_branch()) continue;
      if (should_begin_reducing()) {
        ledger_.reduced = true;
        begin_round();
      }
      return true;
    }
    ledger_.bounds_finished = bound_ + 1;
    if (bound_ == settings_.preemptions || !bound_mattered_) {
      ledger_.unbounded = !bound_mattered_;
      ledger_.end = ending::exhausted;
      return false;
    }
    ++bound_;
    begin_round();
    return true;
  }

  /// The reduction assumes that threads share nothing out of the scheduler's sight. A search that
  /// is small enough does without that assumption.
  bool should_begin_reducing() const {
    const std::uint64_t allowance = std::min<std::uint64_t>(settings_.schedules / 3, 10'000);
    return settings_.reduction == check::reduction::automatic && !ledger_.reduced &&
           ledger_.schedules * part_.count >= allowance;
  }

  /// The same choices led somewhere else. A static variable's first use does that once.
  bool recover() {
    constexpr int most_restarts = 8;
    begin_round();
    if (++restarts_ <= most_restarts) return true;
    ledger_.message.append(std::string_view(
        "the body is not deterministic: the same choices led to different steps, so its schedules "
        "cannot be listed"));
    ledger_.end = ending::undecided;
    return false;
  }

  void begin_round() {
    path_.clear();
    branches_.clear();
    searched_.clear();
    bound_mattered_ = false;
  }

  const check::settings& settings_;
  lane part_;
  rendezvous& shared_;
  ledger& ledger_;
  int restarts_ = 0;

  // Of this round.
  unsigned bound_ = 0;
  bool bound_mattered_ = false;
  std::vector<node> path_;
  std::vector<branch> branches_;
  std::unordered_map<std::uint64_t, unsigned> searched_;

  // Of this schedule.
  std::size_t depth_ = 0;
  unsigned spare_ = 0;
  bool deviated_ = false;
  bool coasting_ = false;
  bool diverged_ = false;
};

}  // namespace

std::unique_ptr<chooser> make_exhaustive(const check::settings& settings, lane part,
                                         rendezvous& shared, ledger& record) {
  return std::make_unique<exhaustive>(settings, part, shared, record);
}

}  // namespace tidypool::scheduler
