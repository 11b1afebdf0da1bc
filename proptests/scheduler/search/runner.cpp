#include "proptests/scheduler/search/runner.hpp"

#include "proptests/base/interrupts.hpp"
#include "proptests/scheduler/process/memory_file.hpp"
#include "proptests/scheduler/trace/assertions.hpp"
#include "proptests/scheduler/trace/reader.hpp"

namespace tidypool::scheduler {
namespace {

/// An exit status or an abort says less than the assertion that led to it.
void add_output(const memory_file& output, bool leaves_it_unexplained, finding& found) {
  constexpr std::size_t most_shown = 64 << 10, most_searched = 4 << 20;
  found.output = (output.size() > most_shown ? "(earlier output left out)" : "") +
                 output.last_bytes(most_shown);
  if (!leaves_it_unexplained) return;
  if (auto failed = assertion_in(output.last_bytes(most_searched))) {
    found.assertion = std::move(failed->place);
    found.what = std::move(failed->words);
  }
}

outcome finish(const runner& run, errand task) {
  std::string program = task.work.program;
  const auto one = std::make_unique<worker>(std::move(task));
  while (worker::any_runs_on({&one, 1})) {
    if (!run.is_interrupted() || run.setup.steps_to_trace > 0) continue;
    outcome cut{};
    cut.end = ending::undecided;
    return cut;
  }
  return run.outcome_of(one->log(), std::move(program));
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

errand runner::errand_for(const std::string& program, std::shared_ptr<chooser> strategy) const {
  return {{.body = std::ref(work.body), .program = program, .always_forks = work.always_forks},
          setup,
          std::move(strategy)};
}

outcome runner::outcome_of(const run_log& log, std::string program) const {
  finding found{.why = log.why,
                .what = std::string(log.message.text()),
                .advice = {log.advice.view().begin(), log.advice.view().end()},
                .attachment = std::string(log.attachment.text())};
  for (const auto& name : log.broken.view()) found.broken.emplace_back(name.text());
  return {.end = log.end == ending::learnt ? ending::sampled : log.end,
          .found = std::move(found),
          .trace = std::string(log.trace.text()),
          .by_sanitizer = log.by_sanitizer,
          .is_unexplained = log.is_unexplained,
          .read_clock = log.read_clock,
          .saw_second_thread = log.saw_second_thread,
          .faithful = true,
          .only_spins = log.steps_of_spinning > setup.step_limit / 2,
          .settled = log.settled,
          .marks = log.marks,
          .schedule = {.program = std::move(program),
                       .choices = {log.choices.view().begin(), log.choices.view().end()},
                       .modes = setup.modes,
                       .steps = log.steps,
                       .fingerprint = static_cast<std::uint16_t>(log.fingerprint),
                       .watched = log.watched}};
}

finding runner::finding_of(const outcome& last) const {
  finding found = last.found;
  if (last.end == ending::too_long) found.advice.push_back(advice::raise_step_limit);
  found.token = to_string(last.schedule);
  found.program = last.schedule.program;
  if (work.describe) found.program_in_words = work.describe(found.program);
  read_trace(last.trace, work.unnamed, found);
  if (found.assertion) found.what = found.assertion->place() + ": " + found.what;
  return found;
}

outcome runner::replay(const token& schedule, std::uint64_t steps_to_trace, matching how) const {
  const runner run = for_token(*this, schedule, steps_to_trace);
  const std::shared_ptr<replay_chooser> strategy = make_replay(schedule, how);
  errand task = run.errand_for(schedule.program, strategy);
  std::optional<memory_file> output;
  if (steps_to_trace > 0) task.output = output.emplace().descriptor;
  const int signal = reports::interrupted();
  outcome last = finish(run, std::move(task));
  // The signal may have gone to the whole process group, and ended that schedule.
  if (reports::interrupted() != signal) return replay(schedule, steps_to_trace, how);
  if (output) add_output(*output, last.is_unexplained, last.found);
  last.faithful = strategy->faithful;
  last.schedule.epochs = schedule.epochs;
  return last;
}

outcome runner::search(std::shared_ptr<chooser> strategy, const std::string& program) const {
  return finish(*this, errand_for(program, std::move(strategy)));
}

void runner::debug(const token& schedule) const {
  run_for_debugger(
      for_token(*this, schedule, 1).errand_for(schedule.program, make_replay(schedule)));
}

}  // namespace tidypool::scheduler
