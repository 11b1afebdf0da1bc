#include "proptests/scheduler/driver/outcome.hpp"

#include <algorithm>
#include <sstream>

#include "proptests/scheduler/driver/child.hpp"
#include "proptests/scheduler/strategies/strategies.hpp"

namespace tidypool::scheduler {
namespace {

bool fails_alike(const outcome& one, const outcome& other) {
  return one.end == other.end && one.broken == other.broken &&
         one.by_sanitizer == other.by_sanitizer;
}

job job_for(const job& work, const token& schedule) {
  return {.body = std::ref(work.body), .first = schedule.variant};
}

auto replay_of(const token& schedule) {
  return [&schedule](ledger& record) { return make_replay(schedule, record); };
}

/// Each try costs a process, and a sanitizer's report costs a second or so.
std::uint64_t tries_for(const outcome& failure) {
  if (failure.by_sanitizer) return 4;
  if (failure.end == ending::too_long) return 8;
  return std::clamp<std::uint64_t>(2'000'000 / (failure.schedule.steps + 1), 8, 400);
}

}  // namespace

outcome outcome_of(const ledger& record, const std::string& payload, bool warm) {
  std::vector<std::string> broken;
  std::istringstream names{std::string(record.broken.text())};
  for (std::string name; std::getline(names, name);) broken.push_back(name);
  const std::span<const deviation> deviations = record.deviations.view();
  return {.end = record.end,
          .broken = std::move(broken),
          .message = std::string(record.message.text()),
          .attachment = std::string(record.attachment.text()),
          .trace = std::string(record.trace.text()),
          .by_sanitizer = record.by_sanitizer,
          .marks = record.marks,
          .schedule = {.variant = {record.variant, payload},
                       .deviations = {deviations.begin(), deviations.end()},
                       .warm = warm,
                       .steps = record.steps,
                       .fingerprint = static_cast<std::uint16_t>(record.fingerprint)}};
}

outcome run_token(const job& work, const check::settings& settings, const token& schedule,
                  bool muted) {
  const job one = job_for(work, schedule);
  const auto process = std::make_unique<child>(
      errand{one, settings, replay_of(schedule), /*reporting=*/true, muted});
  while (child::any_runs_on({&process, 1})) {
  }
  return outcome_of(process->record(), schedule.variant.payload, schedule.warm);
}

void debug_token(const job& work, const check::settings& settings, const token& schedule) {
  run_for_debugger({job_for(work, schedule), settings, replay_of(schedule), /*reporting=*/true});
}

std::optional<outcome> reproduce(const job& work, const check::settings& settings,
                                 const outcome& failure) {
  token schedule = failure.schedule;
  for (const bool warm : {false, true}) {
    schedule.warm = warm;
    outcome again = run_token(work, settings, schedule, true);
    if (fails_alike(again, failure)) return again;
  }
  return std::nullopt;
}

// Delta debugging: drop runs of deviations, first long ones and then ever shorter.
outcome shrink(const job& work, const check::settings& settings, outcome failure) {
  std::uint64_t tries = tries_for(failure);
  const auto try_without = [&](std::size_t first, std::size_t count) {
    token simpler = failure.schedule;
    std::vector<deviation>& kept = simpler.deviations;
    const auto gap = kept.begin() + static_cast<std::ptrdiff_t>(first);
    kept.erase(gap, gap + static_cast<std::ptrdiff_t>(std::min(count, kept.size() - first)));
    outcome result = run_token(work, settings, simpler, true);
    --tries;
    if (!fails_alike(result, failure)) return false;
    if (result.schedule.deviations.size() > kept.size()) return false;
    failure = std::move(result);
    return true;
  };

  std::size_t run = failure.schedule.deviations.size();
  while (run > 0 && tries > 0) {
    bool shrunk = false;
    // From the end, where a removal leaves the meaning of the others as it is.
    for (std::size_t end = failure.schedule.deviations.size(); end > 0 && tries > 0;) {
      const std::size_t first = end - std::min(run, end);
      shrunk = try_without(first, end - first) || shrunk;
      end = std::min(first, failure.schedule.deviations.size());
    }
    if (run > 1) {
      run = run == 3 ? 2 : run / 2;
    } else if (!shrunk) {
      run = 0;
    }
  }
  return failure;
}

}  // namespace tidypool::scheduler
