#include <algorithm>

#include "proptests/base/interrupts.hpp"
#include "proptests/scheduler/runtime/sanitizer.hpp"
#include "proptests/scheduler/search/runner.hpp"
#include "proptests/scheduler/strategies/strategies.hpp"

namespace tidypool::scheduler {
namespace {

/// Each try costs a process and a schedule, and a sanitizer's report costs far more.
std::uint64_t tries_for(const outcome& failure, std::uint64_t step_limit) {
  if (failure.by_sanitizer) return 4;
  if (failure.end == ending::too_long)
    return std::clamp<std::uint64_t>(4'000'000 / (step_limit + 1), 8, 100);
  return std::clamp<std::uint64_t>(10'000'000 / (failure.schedule.steps + 1), 24, 400);
}

class shrinker {
 public:
  shrinker(const runner& run, outcome failure,
           const std::function<bool(const token&)>& is_acceptable)
      : run_(run),
        is_acceptable_(is_acceptable),
        tries_(tries_for(failure, run.setup.step_limit)),
        best_(std::move(failure)) {}

  /// The harm is often done early in a long schedule, and its later choices are noise.
  void cut_tail() {
    for (std::size_t kept = 0; kept < size(); kept = 2 * kept + 1) {
      if (try_without(kept, size())) return;
    }
  }

  /// Most choices in a loop that has gone round many times only pass the turn among spinners.
  void leave_loops() {
    for (const std::uint32_t visits : {2, 16}) {
      token simpler = best_.schedule;
      const auto is_late = [&](const choice& made) {
        return made.about != topic::number && made.at.landmark.visit >= visits;
      };
      if (std::erase_if(simpler.choices, is_late) > 0 && try_instead(simpler)) return;
    }
  }

  /// Looks for schedules with half the choices, for as long as it finds them.
  void sample_sparser() {
    constexpr std::size_t few_choices = 8;
    while (size() > few_choices && best_.end == ending::failed && !is_late()) {
      const token& from = best_.schedule;
      const outcome found = run_.search(make_thinner(from, budget_of(3'000'000)), from.program);
      if (!takes(found)) return;
    }
  }

  /// Delta debugging: drops runs of choices, first long ones and then ever shorter.
  void thin_out() {
    for (std::size_t run = size() / 2; run > 2; run /= 2) drop_runs(run, run);
    // A preemption often comes with a second one that undoes it, and neither can go alone.
    while (drop_runs(1, 1) || drop_runs(2, 1)) {
    }
  }

  /// Removing choices cannot move one, so a short exhaustive search looks for a simpler way in.
  void start_over() {
    if (size() < 2 || best_.end != ending::failed || best_.by_sanitizer || is_late()) return;
    const auto budget = make_shared_memory<rendezvous>();
    budget->stop_at = budget_of(300'000);
    const bounds brief{size() == 2 ? 1U : 2U, check::reduction::always, 1'024};
    takes(run_.search(make_exhaustive(brief, {0, 1}, *budget), best_.schedule.program));
  }

  /// Makes each number that `check::choose` gave as small as a bisection can.
  void lower_values() {
    for (std::size_t index = 0; index < size(); ++index) {
      const auto try_value = [&](std::uint64_t value) {
        token simpler = best_.schedule;
        simpler.choices[index].value = value;
        return value != 0 && try_instead(simpler);
      };
      if (best_.schedule.choices[index].about != topic::number) continue;
      for (std::uint64_t step = best_.schedule.choices[index].value / 2;
           step > 0 && index < size();) {
        const std::uint64_t value = best_.schedule.choices[index].value;
        if (step >= value || !try_value(value - step)) step /= 2;
      }
    }
  }

  outcome& best() { return best_; }

 private:
  std::size_t size() const { return best_.schedule.choices.size(); }

  bool is_late() const { return run_.time.is_spent() || reports::interrupted() != 0; }

  /// From the end, where a removal leaves the meaning of the others as it is.
  bool drop_runs(std::size_t run, std::size_t stride) {
    bool any = false;
    for (std::size_t end = size(); end >= run && tries_ > 0; end = std::min(end - stride, size())) {
      if (is_late()) return false;
      any = try_without(end - run, end) || any;
    }
    return any;
  }

  bool try_without(std::size_t first, std::size_t end) {
    token simpler = best_.schedule;
    const auto start = simpler.choices.begin();
    simpler.choices.erase(start + static_cast<std::ptrdiff_t>(first),
                          start + static_cast<std::ptrdiff_t>(end));
    return try_instead(simpler);
  }

  /// A try that removes a tenth of the choices is free.
  bool try_instead(const token& simpler) {
    // Whether it needs any choice at all is always worth a try.
    if (tries_ == 0 || (is_late() && !simpler.choices.empty())) return false;
    const std::size_t before = size();
    const bool is_taken = accept(simpler, matching::by_landmarks);
    if (10 * size() >= 9 * before) --tries_;
    return is_taken;
  }

  /// How many schedules take about that many steps.
  std::uint64_t budget_of(std::uint64_t steps) const {
    const std::uint64_t most =
        sanitizer::needs_a_process_a_schedule() || run_.work.always_forks ? 100 : 3'000;
    return std::min<std::uint64_t>(most, steps / (best_.schedule.steps + 1));
  }

  /// For what another search has found.
  bool takes(const outcome& found) {
    return found.fails_like(best_) && found.schedule.choices.size() < size() &&
           accept(found.schedule, matching::by_ordinals);
  }

  bool accept(const token& simpler, matching how) {
    outcome result = run_.replay(simpler, 0, how);
    if (!result.fails_like(best_)) return false;
    if (is_acceptable_ && !is_acceptable_(result.schedule)) return false;
    best_ = std::move(result);
    return true;
  }

  const runner& run_;
  const std::function<bool(const token&)>& is_acceptable_;
  std::uint64_t tries_;
  outcome best_;
};

}  // namespace

outcome shrink(const runner& run, outcome failure,
               const std::function<bool(const token&)>& is_acceptable) {
  shrinker search(run, std::move(failure), is_acceptable);
  search.leave_loops();
  search.cut_tail();
  search.sample_sparser();
  search.thin_out();
  search.start_over();
  search.lower_values();
  return std::move(search.best());
}

}  // namespace tidypool::scheduler
