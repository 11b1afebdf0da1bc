// A schedule that outlives the step limit, though it is fair, is a hang if others of the same
// program end in a hundredth of that, or if every thread that can run is waiting in a spin.

#include <algorithm>

#include "proptests/base/text.hpp"
#include "proptests/scheduler/search/runner.hpp"
#include "proptests/scheduler/strategies/strategies.hpp"

namespace tidypool::scheduler {
namespace {

/// One that ends only by an early timeout shows nothing.
bool some_schedule_is_short(runner probe, const std::string& program) {
  probe.setup.fair_after = probe.setup.step_limit /= 100;
  const auto most_tries =
      std::clamp<std::uint64_t>(3'000'000 / (probe.setup.step_limit + 1), 16, 300);
  probe.setup.modes |= no_early_timeouts;
  const auto shared = make_shared_memory<rendezvous>();
  shared->stop_at = most_tries;
  const auto one = std::make_unique<worker>(
      probe.errand_for(program, make_sampler(check::strategy::mixed, 1, {0, 1}, *shared)));
  for (;; one->resume()) {
    while (worker::any_runs_on({&one, 1}) && one->log().schedules_ended == 0) {
      if (probe.is_interrupted()) return false;
    }
    if (one->log().schedules_ended > 0) return true;
    if (one->log().end == ending::sampled || one->log().end == ending::undecided) return false;
  }
}

}  // namespace

std::optional<outcome> as_livelock(const runner& run, const token& schedule, bool shrinks) {
  const bool others_end = some_schedule_is_short(run, schedule.program);
  if (!others_end && !run.replay(schedule).only_spins) return std::nullopt;

  const runner brief = run.briefly();
  std::vector<token> candidates{schedule};
  if (const outcome again = brief.replay(schedule); shrinks && again.end == ending::too_long) {
    candidates.insert(candidates.begin(), shrink(brief, again).schedule);
  }

  // A slow but finite schedule gets far longer than the limit to end.
  const std::uint64_t patience = std::max<std::uint64_t>(4 * run.setup.step_limit, 4'000'000);
  runner patient = run;
  patient.setup.step_limit = patience;
  for (const token& candidate : candidates) {
    const outcome endless = patient.replay(candidate);
    if (endless.end != ending::too_long || !(others_end || endless.only_spins)) continue;
    constexpr std::uint64_t steps_of_the_loop = 24;
    const bool settles_soon = endless.settled < brief.setup.fair_after / 2;
    outcome shown =
        (settles_soon ? brief : run).replay(candidate, endless.settled + steps_of_the_loop);
    shown.end = ending::failed;
    shown.found.why = reason::none;
    shown.found.broken = {"livelock"};
    shown.found.what =
        endless.found.what +
        (others_end ? ", while others end within " + text::grouped(run.setup.step_limit / 100)
                    : ", and every thread that can run only spins");
    shown.schedule = endless.schedule;
    return shown;
  }
  return std::nullopt;
}

}  // namespace tidypool::scheduler
