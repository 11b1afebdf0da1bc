#include <algorithm>

#include "models/proof/evidence.hpp"
#include "proptests/base/progress.hpp"
#include "proptests/base/text.hpp"
#include "proptests/base/verdicts.hpp"
#include "proptests/command/evidence_table.hpp"
#include "proptests/command/lockstep_options.hpp"
#include "proptests/pools/lockstep/campaign.hpp"
#include "proptests/pools/lockstep/decode.hpp"
#include "proptests/pools/lockstep/gated_executor.hpp"
#include "proptests/pools/lockstep/shortage.hpp"
#include "proptests/pools/properties/bare_programs.hpp"
#include "proptests/pools/schedules/explore.hpp"

namespace tidypool::command {
namespace {

part proof_part() {
  const text::progress progress("proving the model");
  const proof::findings found = proof::examine();

  part result;
  for (const auto* claims : {&found.promises, &found.lemmas}) {
    for (const proof::evidence& claim : *claims) stands(claim, result.found);
  }
  for (const auto& promise : model::promises) {
    const proof::evidence& claim = found.promises[static_cast<std::size_t>(promise.id)];
    if (claim.strength == proof::strength::proved) result.evidence[promise.id] = "proved";
  }
  result.text = text::joined(found.counterexamples, "\n") +
                text::verdict_word(result.found.verdict()) + ": Z3 discharged " +
                text::grouped(found.discharged) + " of the model's " +
                text::counted(found.obligations, "proof obligation") + "\n";
  return result;
}

part lockstep_part(const harness::tally& total, const std::string& source,
                   const shared_options& shared) {
  part result{account_of(total, source, shared)};
  for (const auto& [promise, scenarios] : total.tested) {
    result.evidence[promise] = "sampled " + text::grouped(scenarios);
  }
  return result;
}

part search_part(const check::settings& how) {
  const scheduler::result found = harness::explore_pool(how);
  part result{{found, as_text(found, {"tidypool explore --replay "})}};
  for (const std::string& name : found.checked) {
    result.evidence[model::promise_named(name).value()] = found.exhausted ? "exhausted" : "sampled";
  }
  return result;
}

part sample_part(std::uint64_t schedules, const shared_options& shared) {
  const check::settings how{
      .seed = shared.seed, .schedules = schedules, .ignore = shared.ignore, .jobs = 0};
  part result = search_part(how);
  result.notes.push_back("schedules: " + text::grouped(result.found.schedules) +
                         " concurrent programs, each judged by every promise under one schedule");
  return result;
}

part bounded_part(const shared_options& shared) {
  const check::settings how{.schedules = harness::exhaustive_budget,
                            .strategy = check::strategy::exhaustive,
                            .ignore = shared.ignore};
  part result = search_part(how);
  result.notes.push_back(
      "races: two submits against shutdown or shutdown_now, on one worker or two, with at most " +
      text::counted(how.preemptions, "preemption"));
  return result;
}

part unbounded_part() {
  const scheduler::result found = harness::exhaust_bare_programs(1);
  // Its search is the same each time, so the token is only for the record.
  part result{{found, as_text(found, {"tidypool verify  # "})}};
  for (const std::string_view name : harness::promises_of_a_bare_program) {
    result.evidence[model::promise_named(name).value()] = "exhausted";
  }
  result.notes.emplace_back(
      "no bound: the races on one worker, with no history kept and any number of preemptions");
  return result;
}

class verify_command : public subcommand {
 public:
  std::vector<argument> arguments() override {
    return {{"--thorough", &thorough_, "Take larger samples; needs some minutes"},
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
    const harness::run_settings settings{.ignore = shared.ignore};
    const std::uint64_t usual = thorough_ ? 100'000 : 10'000;
    const harness::sample sample{shared.seed, scenarios_ > 0 ? scenarios_ : usual};
    const std::uint64_t usual_schedules = thorough_ ? 1'000'000 : 50'000;

    std::vector<part> parts;
    // One part's running out of memory or threads does not cost what the others found.
    const auto add = [&](const std::string& heading, const auto& make) {
      const auto lack = harness::shortage_in([&] { parts.push_back(make()); });
      if (lack) parts.push_back({no_verdict(reports::reason::resources, heading + ": " + *lack)});
      parts.back().heading = heading;
    };
    add("the model", proof_part);
    harness::gated_executor pool;
    add("JDK recordings", [&] {
      return lockstep_part(harness::run_scenarios(harness::jdk_recordings(), pool, settings),
                           "the JDK's recordings", shared);
    });
    add("random scenarios", [&] {
      return lockstep_part(harness::conform(sample, pool, settings), "the model", shared);
    });
    pool.stop();  // The search forks, so no thread may be left.
    add("schedules",
        [&] { return sample_part(schedules_ > 0 ? schedules_ : usual_schedules, shared); });
    add("races", [&] { return bounded_part(shared); });
    add("no bound", unbounded_part);
    return evidence_table(parts, shared);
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
