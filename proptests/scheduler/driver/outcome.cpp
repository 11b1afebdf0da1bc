#include "proptests/scheduler/driver/outcome.hpp"

#include <sstream>

#include "proptests/scheduler/driver/child.hpp"
#include "proptests/scheduler/strategies/strategies.hpp"

namespace tidypool::scheduler {
namespace {

job job_for(const job& work, const variant& program) {
  return {.body = std::ref(work.body), .first = program};
}

auto replay_of(const token& schedule) {
  return [&schedule](ledger& record) { return make_replay(schedule, record); };
}

outcome run_alone(const errand& task, bool warm) {
  const auto process = std::make_unique<child>(task);
  while (child::any_runs_on({&process, 1})) {
  }
  return outcome_of(process->record(), task.work.first.payload, warm);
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
                  purpose why) {
  return run_alone({.work = job_for(work, schedule.variant),
                    .settings = settings,
                    .strategy = replay_of(schedule),
                    .reporting = why != purpose::trial,
                    .muted = why != purpose::replay},
                   schedule.warm);
}

outcome run_exhaustively(const job& work, const check::settings& settings, const variant& program) {
  rendezvous budget{.stop_at = settings.schedules, .spent = 0};
  const auto strategy = [&](ledger& record) {
    return make_exhaustive(settings, {.index = 0, .count = 1}, budget, record);
  };
  return run_alone(
      {.work = job_for(work, program), .settings = settings, .strategy = strategy, .muted = true},
      false);
}

void debug_token(const job& work, const check::settings& settings, const token& schedule) {
  run_for_debugger(
      {job_for(work, schedule.variant), settings, replay_of(schedule), /*reporting=*/true});
}

std::optional<outcome> reproduce(const job& work, const check::settings& settings,
                                 const outcome& failure) {
  token schedule = failure.schedule;
  for (const bool warm : {false, true}) {
    schedule.warm = warm;
    outcome again = run_token(work, settings, schedule, purpose::trial);
    if (again.fails_like(failure)) return again;
  }
  return std::nullopt;
}

}  // namespace tidypool::scheduler
