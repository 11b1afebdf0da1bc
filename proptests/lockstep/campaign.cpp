#include "proptests/lockstep/campaign.hpp"

#include "proptests/lockstep/generate.hpp"
#include "proptests/report/progress.hpp"
#include "proptests/report/text.hpp"

namespace tidypool::lockstep {
namespace {

void run_and_count(const scenario& whole, executor& subject, const run_settings& settings,
                   tally& total) {
  run_result result = run(whole, subject, settings);
  ++total.scenarios;
  total.steps += result.steps_agreed;
  total.unobserved.merge(result.unobserved);
  for (const model::promise tested : result.tested) ++total.tested[tested];
  if (result.fault) {
    finding& found = total.failures.emplace_back(finding{{whole, std::move(*result.fault)}});
    found.scenario.steps.resize(found.fault.step_number);
    return;
  }
  ++(result.end == run_end::skipped ? total.skipped : total.agreed);
  if (result.end == run_end::cut) ++total.cut;
  if (result.end == run_end::waived) ++total.waived;
}

finding shrunk(const finding& original, executor& subject, const run_settings& settings) {
  shrinking outcome = shrink(original, subject, settings);
  std::string note = "shrunk from " + text::counted(original.scenario.steps.size(), "step") +
                     " to " + std::to_string(outcome.smallest.scenario.steps.size());
  if (!outcome.finished) note += ", when the time for shrinking ran out";
  if (!outcome.repeats) {
    note = "not shrunk: it passed when run again, so it depends on timing or on earlier scenarios";
  }
  return {std::move(outcome.smallest), std::move(note)};
}

}  // namespace

tally replay(const std::vector<scenario>& all, executor& subject, const run_settings& settings,
             bool keep_going) {
  tally total{subject.can().name};
  text::progress progress("recorded scenarios");
  seconds spent_failing{0};
  for (const scenario& whole : all) {
    if (spent_failing >= failure_budget && !keep_going) break;
    const auto began = clock::now();
    const std::size_t failures_before = total.failures.size();
    run_and_count(whole, subject, settings, total);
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
  while (total.scenarios < wanted.scenarios && total.failures.empty()) {
    const std::optional<scenario> next = generate(subject.can(), wanted.seed, total.scenarios + 1);
    if (next && !next->steps.empty()) {
      run_and_count(*next, subject, settings, total);
    } else {
      ++total.scenarios;
      ++total.skipped;
    }
    progress.update(total.scenarios, wanted.scenarios);
  }
  for (finding& found : total.failures) found = shrunk(found, subject, settings);
  return total;
}

}  // namespace tidypool::lockstep
