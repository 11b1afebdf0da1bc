#include <algorithm>

#include "models/proof/evidence.hpp"
#include "proptests/command/dossier.hpp"
#include "proptests/command/subcommand.hpp"
#include "proptests/lockstep/account.hpp"
#include "proptests/lockstep/pool_executor.hpp"
#include "proptests/lockstep/recordings.hpp"
#include "proptests/programs/explore.hpp"
#include "proptests/report/progress.hpp"
#include "proptests/report/text.hpp"

namespace tidypool::command {
namespace {

stage proof_stage(bool thorough) {
  const text::progress progress("proving the model");
  proof::examination how;
  if (thorough) how.bounds = {.workers = 2, .tasks = 4};
  const proof::findings found = proof::examine(how);

  stage result{.heading = "the model", .report = {.verdict = check::verdict::pass}};
  for (const auto* claims : {&found.promises, &found.lemmas}) {
    for (const proof::evidence& claim : *claims) {
      if (claim.strength == proof::strength::broken) result.report.broken.push_back(claim.subject);
      if (claim.strength == proof::strength::unknown) {
        result.report.verdict = check::verdict::undecided;
      }
    }
  }
  if (!result.report.broken.empty()) result.report.verdict = check::verdict::fail;
  for (const auto& promise : model::promises) {
    const proof::evidence& claim = found.promises[static_cast<std::size_t>(promise.id)];
    if (claim.strength == proof::strength::proved || claim.strength == proof::strength::exhausted) {
      result.evidence[promise.id] = name(claim.strength);
    }
    if (claim.strength == proof::strength::exhausted) {
      result.notes.push_back(claim.subject + " in the model: " + claim.detail);
    }
  }
  result.report.text = text::joined(found.counterexamples, "\n") +
                       verdict_word(result.report.verdict) + ": Z3 discharged " +
                       text::grouped(found.discharged) + " of the model's " +
                       text::counted(found.obligations, "proof obligation") + "\n";
  return result;
}

stage lockstep_stage(std::string heading, const lockstep::tally& total, const std::string& source,
                     const shared_options& shared) {
  stage result{std::move(heading), lockstep::report_of(total, source, shared.ignore)};
  for (const auto& [promise, scenarios] : total.tested) {
    result.evidence[promise] = "sampled " + text::grouped(scenarios);
  }
  return result;
}

constexpr const char* replay_command = "tidypool explore --replay";

stage sample_stage(std::uint64_t schedules, const shared_options& shared) {
  const check::settings how{
      .seed = shared.seed, .schedules = schedules, .ignore = shared.ignore, .jobs = 0};
  stage result{"schedules", programs::explore(how, replay_command).report};
  for (const auto& promise : model::promises) result.evidence[promise.id] = "sampled";
  result.notes.push_back("schedules: " + text::grouped(result.report.schedules) +
                         " concurrent programs, each judged by every promise under one schedule");
  return result;
}

stage race_stage(const shared_options& shared) {
  const check::settings how{.schedules = programs::race_budget,
                            .strategy = check::strategy::exhaustive,
                            .ignore = shared.ignore};
  stage result{"races", programs::explore(how, replay_command).report};
  for (const model::promise tested : programs::promises_in_races)
    result.evidence[tested] = "exhausted";
  result.notes.push_back(
      "races: two submits against shutdown or shutdown_now, on one worker or two, with at most " +
      text::counted(how.preemptions, "preemption"));
  return result;
}

class verify_command : public subcommand {
 public:
  std::vector<argument> arguments() override {
    return {{"--thorough", &thorough_, "Take larger samples and wider bounds; needs some minutes"},
            {.name = "--scenarios",
             .target = &scenarios_,
             .help = "How many random scenarios; by default 10,000, or 100,000 if thorough",
             .least = 1},
            {.name = "--schedules",
             .target = &schedules_,
             .help = "How many random schedules; by default 50,000, or 1,000,000 if thorough",
             .least = 1}};
  }

  outcome run(const shared_options& shared) override {
    const lockstep::run_settings settings{.ignore = shared.ignore};
    const std::uint64_t usual = thorough_ ? 100'000 : 10'000;
    const lockstep::sample sample{shared.seed, scenarios_ > 0 ? scenarios_ : usual};

    std::vector<stage> stages{proof_stage(thorough_)};
    lockstep::pool_executor pool;
    stages.push_back(lockstep_stage("JDK recordings",
                                    lockstep::replay(lockstep::jdk_recordings(), pool, settings),
                                    "the JDK's recordings", shared));
    stages.push_back(lockstep_stage("random scenarios", lockstep::conform(sample, pool, settings),
                                    "the model", shared));
    pool.abandon();  // The search forks, so no thread may be left.
    const std::uint64_t usual_schedules = thorough_ ? 1'000'000 : 50'000;
    stages.push_back(sample_stage(schedules_ > 0 ? schedules_ : usual_schedules, shared));
    stages.push_back(race_stage(shared));
    return dossier(stages, shared);
  }

 private:
  bool thorough_ = false;
  std::uint64_t scenarios_ = 0;
  std::uint64_t schedules_ = 0;
};

const registration<verify_command> verify_registration(
    {.name = "verify",
     .summary = "Run every check of the shipped pool, and show the evidence for each promise",
     .example = "tidypool verify\ntidypool verify --thorough --seed 7 --junit verify.xml",
     .seeded = true});

}  // namespace
}  // namespace tidypool::command
