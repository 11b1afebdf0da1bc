#include <algorithm>

#include "proptests/scheduler/driver/outcome.hpp"

namespace tidypool::scheduler {
namespace {

/// Each try costs a process and a schedule, and a sanitizer's report costs far more.
std::uint64_t tries_for(const outcome& failure) {
  if (failure.by_sanitizer) return 4;
  return std::clamp<std::uint64_t>(10'000'000 / (failure.schedule.steps + 1), 24, 400);
}

class shrinker {
 public:
  shrinker(const job& work, const check::settings& settings, outcome failure)
      : work_(work), settings_(settings), tries_(tries_for(failure)), best_(std::move(failure)) {}

  /// The harm is often done early in a long schedule, and its later choices are noise.
  void cut_tail() {
    for (std::size_t kept = 0; kept < size(); kept = 2 * kept + 1) {
      if (try_without(kept, size())) return;
    }
  }

  /// Delta debugging: drops runs of deviations, first long ones and then ever shorter.
  void thin_out() {
    for (std::size_t run = size() / 2; run > 2; run /= 2) drop_runs(run, run);
    // A preemption often comes with a second one that undoes it, and neither can go alone.
    while (drop_runs(1, 1) || drop_runs(2, 1)) {
    }
  }

  /// Removing choices cannot move one, so a short exhaustive search looks for a simpler way in.
  void start_over() {
    if (size() < 2 || best_.end != ending::failed || best_.by_sanitizer) return;
    check::settings brief = settings_;
    brief.schedules = std::min<std::uint64_t>(3'000, 300'000 / (best_.schedule.steps + 1));
    brief.preemptions = size() == 2 ? 1 : 2;
    brief.reduction = check::reduction::always;
    const outcome found = run_exhaustively(work_, brief, best_.schedule.variant);
    if (!found.fails_like(best_) || found.schedule.deviations.size() >= size()) return;
    if (auto again = reproduce(work_, settings_, found)) best_ = std::move(*again);
  }

  outcome& best() { return best_; }

 private:
  std::size_t size() const { return best_.schedule.deviations.size(); }

  /// From the end, where a removal leaves the meaning of the others as it is.
  bool drop_runs(std::size_t run, std::size_t stride) {
    bool any = false;
    for (std::size_t end = size(); end >= run && tries_ > 0; end = std::min(end - stride, size())) {
      any = try_without(end - run, end) || any;
    }
    return any;
  }

  bool try_without(std::size_t first, std::size_t end) {
    if (tries_ == 0) return false;
    --tries_;
    token simpler = best_.schedule;
    const auto start = simpler.deviations.begin();
    simpler.deviations.erase(start + static_cast<std::ptrdiff_t>(first),
                             start + static_cast<std::ptrdiff_t>(end));
    outcome result = run_token(work_, settings_, simpler, purpose::trial);
    if (!result.fails_like(best_)) return false;
    best_ = std::move(result);
    return true;
  }

  const job& work_;
  const check::settings& settings_;
  std::uint64_t tries_;
  outcome best_;
};

}  // namespace

outcome shrink(const job& work, const check::settings& settings, outcome failure) {
  shrinker search(work, settings, std::move(failure));
  search.cut_tail();
  search.thin_out();
  search.start_over();
  return std::move(search.best());
}

}  // namespace tidypool::scheduler
