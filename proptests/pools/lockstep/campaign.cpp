#include "proptests/pools/lockstep/campaign.hpp"

#include "proptests/base/interrupts.hpp"
#include "proptests/base/progress.hpp"
#include "proptests/base/text.hpp"
#include "proptests/base/time_budget.hpp"
#include "proptests/pools/lockstep/encode.hpp"
#include "proptests/pools/lockstep/scenarios.hpp"
#include "proptests/pools/lockstep/shortage.hpp"
#include "proptests/pools/program/shrink.hpp"

namespace tidypool::harness {
namespace {

void note_unknown_fields(const scenario& whole, tally& total) {
  for (std::size_t i = 0; i < whole.steps.size(); ++i) {
    for (const std::string& key : whole.steps[i].unknown_fields) {
      const std::string place = whole.origin + ": steps[" + std::to_string(i) + "]";
      total.unknown_fields.try_emplace(key, place);
      if (whole.steps[i].expect.empty() && total.hollow_step.empty()) total.hollow_step = place;
    }
  }
}

void run_and_count(const scenario& whole, executor& subject, const run_settings& settings,
                   tally& total) {
  run_result result = run(whole, subject, settings);
  // A signal cuts the wait for a reply short, so the latest scenario does not count.
  total.was_interrupted = reports::interrupted() != 0;
  if (total.was_interrupted) return;
  ++total.scenarios;
  total.steps += result.steps_agreed;
  total.fields_compared += result.fields_compared;
  if (result.end != run_end::skipped) note_unknown_fields(whole, total);
  total.unobserved.merge(result.unobserved);
  for (const model::promise tested : result.tested) ++total.tested[tested];
  if (result.fault) {
    finding& found = total.failures.emplace_back(finding{whole, std::move(*result.fault)});
    found.scenario.steps.resize(found.fault.step_number);
    return;
  }
  ++(result.end == run_end::skipped ? total.skipped : total.agreed);
  if (result.end == run_end::cut) ++total.cut;
  if (result.end == run_end::waived) ++total.waived;
}

// Aims each `finish` whose task is no longer running at one that is, where otherwise it is dropped.
scenario retargeted(scenario whole) {
  oracle model(whole.config);
  for (step& next : whole.steps) {
    const tasks& running = model.pool()->running;
    if (next.op == op::finish && model.objection_to(next) && !running.empty())
      next.task = running[0];
    if (!model.objection_to(next)) model.take(next);
  }
  return whole;
}

scenario renumbered(scenario whole) {
  std::map<task, task> numbers;
  for (step& next : whole.steps) {
    if (info(next.op).takes != takes::task) continue;
    next.task = numbers.try_emplace(next.task, std::ssize(numbers) + 1).first->second;
  }
  return whole;
}

// Takes the scenario in place of `best` if it fails alike. Any difference may stand for another,
// but a breakdown only for one of its kind.
bool adopt(scenario other, finding& best, executor& subject, const run_settings& settings) {
  if (reports::interrupted() != 0) return false;
  const std::optional<failure> fault = run(other, subject, settings).fault;
  if (reports::interrupted() != 0) return false;
  const failure& was = best.fault;
  if (!fault || !(was.trouble.empty() ? fault->trouble.empty() : was.broken == fault->broken))
    return false;
  other.steps.resize(fault->step_number);
  best.scenario = std::move(other);
  best.fault = *fault;
  return true;
}

finding smallest(finding best, executor& subject, const run_settings& settings) {
  const auto deadline = clock::now() + std::chrono::seconds(45);
  const std::size_t length = best.scenario.steps.size();
  text::progress progress("shrinking");
  std::set<std::string> tried;
  const auto fails = [&](const scenario& draft) {
    if (clock::now() > deadline || !may_generate(draft.config, subject.can())) return false;
    scenario less = completed(draft, subject.can());
    progress.update(tried.size());
    return tried.insert(to_line(less)).second && adopt(std::move(less), best, subject, settings);
  };
  const auto take = [&](scenario& less) {
    return clock::now() < deadline && (fails(less) || fails(retargeted(less))) &&
           (less = best.scenario, true);
  };
  fails(renumbered(shrink(best.scenario, take, /*thorough=*/true)));
  best.note = "shrunk from " + text::counted(length, "step") + " to " +
              std::to_string(best.scenario.steps.size());
  if (clock::now() > deadline) best.note += ", when the time for shrinking ran out";
  return best;
}

// Every failure of a driver that cannot say "settled" costs a whole wait. So the search is first
// made in haste, and again at leisure only if haste turns out to have misled it.
finding shrunk(finding original, executor& subject, const run_settings& settings) {
  run_settings hasty = settings;
  hasty.settle /= 20;
  if (original.fault.broken.front() == "deadlock") hasty.timeout /= 10;
  finding least = smallest(original, subject, hasty);
  if (adopt(least.scenario, least, subject, settings)) return least;
  if (adopt(original.scenario, original, subject, settings))
    return smallest(original, subject, settings);
  original.note =
      reports::interrupted() != 0
          ? "not shrunk: the search was interrupted"
          : "not shrunk: it passed when run again, so it depends on timing or on earlier scenarios";
  return original;
}

}  // namespace

tally run_scenarios(const std::vector<scenario>& all, executor& subject,
                    const run_settings& settings, bool keep_going) {
  tally total{subject.can().name};
  text::progress progress("recorded scenarios");
  seconds spent_failing{0};
  for (const scenario& whole : all) {
    if (spent_failing >= failure_budget && !keep_going) break;
    const auto began = clock::now();
    const std::size_t failures_before = total.failures.size();
    total.shortage = shortage_in([&] { run_and_count(whole, subject, settings, total); });
    if (total.shortage && total.failures.empty()) throw shortage(*total.shortage);
    if (total.shortage) break;
    if (total.failures.size() > failures_before) spent_failing += clock::now() - began;
    progress.update(total.scenarios, all.size());
  }
  total.not_reached = all.size() - total.scenarios;
  total.scenarios = all.size();
  return total;
}

tally conform(const sample& wanted, executor& subject, const run_settings& settings) {
  tally total{subject.can().name};
  text::progress progress("random scenarios");
  const reports::time_budget time(wanted.time);
  while (total.scenarios < wanted.scenarios && total.failures.empty() && !total.was_interrupted &&
         !time.is_spent()) {
    const std::optional<scenario> next = generate(subject.can(), wanted.seed, total.scenarios + 1);
    if (next && !next->steps.empty()) {
      run_and_count(*next, subject, settings, total);
    } else {
      ++total.scenarios;
      ++total.skipped;
    }
    progress.update(total.scenarios, time.is_limited() ? 0 : wanted.scenarios);
  }
  for (finding& found : total.failures) {
    const auto lack = shortage_in([&] { found = shrunk(found, subject, settings); });
    if (lack) found.note = "not shrunk: " + *lack;
  }
  return total;
}

}  // namespace tidypool::harness
