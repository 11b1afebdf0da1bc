#include "proptests/base/text.hpp"
#include "proptests/base/time_budget.hpp"
#include "proptests/base/verdicts.hpp"
#include "proptests/pools/executor/subject_executor.hpp"
#include "proptests/pools/program/generate.hpp"
#include "proptests/pools/schedules/excuses.hpp"
#include "proptests/pools/schedules/explore.hpp"
#include "proptests/pools/schedules/program_kind.hpp"
#include "proptests/pools/schedules/scheduled.hpp"
#include "proptests/pools/schedules/subject_report.hpp"
#include "proptests/pools/schedules/subject_run.hpp"

namespace tidypool::harness {
namespace {

using check::detail::subject;
using search::program_space;

constexpr std::uint64_t schedules_per_burst = 400;

// A burst's tasks keep their workers until the submitter can go no further, which they tell by a
// timeout.
scheduler::result sample_bursts(program_space space, check::settings how, std::uint64_t schedules,
                                const scheduler::result& before) {
  space.work.schedules_per_program = 1;
  how.early_timeouts = false;
  how.step_limit = std::max(how.step_limit, check::settings().step_limit);
  return sample_programs(space, how, first_with_bursts, schedules, before);
}

// Many a pool waits for termination by joining its threads, which only one caller may do, and only
// after the shutdown. So in programs with onlookers nothing is held against the pool but a wait
// that never ends.
scheduler::result sample_onlookers(const program_space& space, check::settings how,
                                   std::uint64_t schedules, const scheduler::result& before) {
  const bool keeps_going = std::exchange(how.keep_going, false);
  const reports::time_budget time(how.time);
  scheduler::result found = sample_programs(space, how, first_with_onlookers, schedules, before);
  if (found.passed() || std::ranges::count(found.broken(), "terminates") != 0 ||
      found.why() == reports::reason::interrupted) {
    return found;
  }
  how.keep_going = keeps_going;
  how.time = time.left();
  return sample_programs(space, how, first_with_onlookers / 2, schedules, before);  // With none.
}

// After a failure, a later part adds its counts, and its findings if they name anything new.
void add_part(scheduler::result& found, scheduler::result later) {
  if (std::vector<std::string> known = found.broken(); !found.passed()) {
    if (!text::add_new(known, later.broken())) later.findings.clear();
    later.findings.insert(later.findings.begin(), found.findings.begin(), found.findings.end());
  }
  found = std::move(later);
}

scheduler::result sample_all(const program_space& space, const abilities& can,
                             check::settings how) {
  const std::uint64_t onlookers = has_room_for_onlookers(can) ? how.schedules / 10 : 0;
  const std::uint64_t bursts = how.schedules < 10 ? 0 : 1 + how.schedules / schedules_per_burst;
  const reports::time_budget time(how.time);
  how.time = time.left(1 - (onlookers > 0 ? 0.1 : 0) - (bursts > 0 ? 0.1 : 0));
  scheduler::result found = sample_programs(space, how, 0, how.schedules - onlookers - bursts);
  const auto goes_on = [&] {
    return found.passed() || (how.keep_going && found.verdict() == check::verdict::fail);
  };
  how.time = time.left(onlookers > 0 ? 0.5 : 1);
  if (goes_on() && bursts > 0) add_part(found, sample_bursts(space, how, bursts, found));
  how.time = time.left();
  if (goes_on() && onlookers > 0) add_part(found, sample_onlookers(space, how, onlookers, found));
  const auto [index, count] = how.shard;
  const std::string shard = ", shard " + std::to_string(index) + '/' + std::to_string(count);
  found.summary = "nothing failed in " + text::counted(found.schedules, "schedule") + " (seed " +
                  std::to_string(how.seed) + (count > 1 ? shard : "") + "): a sample, not a proof";
  return found;
}

void advise(const subject& pool, const check::settings& how, reports::finding& found) {
  contract relied_on, excusing;
  const std::optional<program> failed = program_of(programs_of(pool, how), found);
  if (failed && found.is_failure()) {
    relied_on = relied_on_by(*failed);
    excusing = narrowest_excuse(pool, how, *failed, found);
  }
  // A subject says that in its contract, and not in the settings.
  if (std::erase(found.advice, reports::advice::allow_background_threads) > 0) {
    excusing = {.background_threads = true};
  }
  for (const contract_field& each : promising_fields) {
    if (relied_on.*each.member) text::add_new(found.broken, {std::string(each.name)});
  }
  found.sections = advice_on(relied_on, excusing);
}

}  // namespace

scheduler::result explore_subject(const subject& pool, check::settings how) {
  how.background_threads |= pool.contract.background_threads;
  const program_space space = space_of(programs_of(pool, how), how);
  const bool samples = how.replay.empty() && how.strategy != check::strategy::exhaustive;
  scheduler::result found = samples ? sample_all(space, abilities_of(pool, how.ignore), how)
                                    : search_programs(space, how);
  for (reports::finding& each : found.findings) advise(pool, how, each);
  if (!found.passed() || !how.replay.empty()) return with_promises_checked(std::move(found));
  if ((found.marks & took_a_task) == 0) {
    found.add({.why = reports::reason::untested,
               .what = "the subject accepted no task in " +
                       text::counted(found.schedules, "schedule") + ", so no promise was tested"});
    return found;
  }
  found = with_promises_checked(std::move(found));
  std::ranges::move(coverage_of(pool, found), std::back_inserter(found.sections));
  return found;
}

}  // namespace tidypool::harness

tidypool::check::report tidypool::check::detail::check_executor(const subject& pool,
                                                                const settings& how) {
  const auto check = [&](const settings& chosen) { return harness::explore_subject(pool, chosen); };
  return as_report(scheduler::under_environment(how, check));
}
