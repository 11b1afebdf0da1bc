#include "proptests/scheduler/search/runner.hpp"

#include <sstream>

#include "proptests/scheduler/process/memory_file.hpp"
#include "proptests/scheduler/search/strategies.hpp"

namespace tidypool::scheduler {
namespace {

std::string end_of(const memory_file& output) {
  constexpr std::size_t most_bytes = 64 << 10;
  return (output.size() > most_bytes ? "(earlier output left out)" : "") +
         output.last_bytes(most_bytes);
}

outcome finish(const runner& run, errand task) {
  const std::string payload = task.work.first.payload;
  const auto one = std::make_unique<worker>(std::move(task));
  while (worker::any_runs_on({&one, 1})) {
  }
  return run.outcome_of(one->log(), payload);
}

runner for_token(runner run, const token& schedule, std::uint64_t steps_to_trace) {
  run.setup.modes |= schedule.modes;
  run.setup.epochs = schedule.epochs.value_or(run.setup.epochs);
  run.setup.steps_to_trace = steps_to_trace;
  run.setup.watched = steps_to_trace > 0 ? schedule.watched : 0;
  if (steps_to_trace > 0 && run.work.shows_places) run.setup.places_near = schedule.steps;
  return run;
}

}  // namespace

errand runner::errand_for(const variant& program, std::shared_ptr<chooser> strategy) const {
  return {{.body = std::ref(work.body), .first = program, .always_forks = work.always_forks},
          setup,
          std::move(strategy)};
}

outcome runner::outcome_of(const run_log& log, const std::string& payload) const {
  std::vector<std::string> broken;
  std::istringstream names{std::string(log.broken.text())};
  for (std::string name; std::getline(names, name);) broken.push_back(name);
  return {.end = log.end == ending::learnt ? ending::sampled : log.end,
          .broken = std::move(broken),
          .message = std::string(log.message.text()),
          .attachment = std::string(log.attachment.text()),
          .trace = std::string(log.trace.text()),
          .output = {},
          .by_sanitizer = log.by_sanitizer,
          .read_clock = log.read_clock,
          .saw_second_thread = log.saw_second_thread,
          .faithful = true,
          .settled = log.settled,
          .marks = log.marks,
          .schedule = {.variant = {log.variant, payload},
                       .choices = {log.choices.view().begin(), log.choices.view().end()},
                       .modes = setup.modes,
                       .steps = log.steps,
                       .fingerprint = static_cast<std::uint16_t>(log.fingerprint),
                       .watched = log.watched}};
}

outcome runner::replay(const token& schedule, std::uint64_t steps_to_trace) const {
  const runner run = for_token(*this, schedule, steps_to_trace);
  const std::shared_ptr<replay_chooser> strategy = make_replay(schedule);
  errand task = run.errand_for(schedule.variant, strategy);
  std::optional<memory_file> output;
  if (steps_to_trace > 0) task.output = output.emplace().descriptor;
  outcome last = finish(run, std::move(task));
  if (output) last.output = end_of(*output);
  last.faithful = strategy->faithful;
  last.schedule.epochs = schedule.epochs;
  return last;
}

outcome runner::search(std::shared_ptr<chooser> strategy, const variant& program) const {
  return finish(*this, errand_for(program, std::move(strategy)));
}

void runner::debug(const token& schedule) const {
  run_for_debugger(
      for_token(*this, schedule, 1).errand_for(schedule.variant, make_replay(schedule)));
}

}  // namespace tidypool::scheduler
