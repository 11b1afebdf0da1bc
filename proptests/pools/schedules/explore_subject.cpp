#include "proptests/base/text.hpp"
#include "proptests/base/verdicts.hpp"
#include "proptests/pools/executor/subject_executor.hpp"
#include "proptests/pools/program/generate.hpp"
#include "proptests/pools/program/payload.hpp"
#include "proptests/pools/schedules/explore.hpp"
#include "proptests/pools/schedules/program_search.hpp"
#include "proptests/pools/schedules/scheduled.hpp"
#include "proptests/pools/schedules/subject_report.hpp"
#include "proptests/pools/schedules/subject_run.hpp"

namespace tidypool::harness {
namespace {

using check::detail::subject;

constexpr std::uint64_t schedules_per_burst = 400;

program_space space_of(const subject& pool, const check::settings& how) {
  const auto generate = [&](auto number, auto& ignored) {
    return subject_program(abilities_of(pool, ignored), number);
  };
  promise_names all_but_terminates = all_promises();
  std::erase(all_but_terminates, "terminates");
  const auto run = [&, all_but_terminates](auto& p, auto& ignored) {
    run_subject(pool, p, has_onlooker(p) ? all_but_terminates : ignored);
  };
  return {.generate = generate,
          .run = run,
          .encode = encode_for_subject,
          .decode = decode_for_subject,
          .describe = describe_for_subject,
          .small_programs = small_subject_programs(abilities_of(pool, how.ignore))};
}

// A burst's tasks keep their workers until the submitter can go no further, which they tell by a
// timeout.
scheduler::result sample_bursts(program_space space, check::settings how, std::uint64_t schedules,
                                const scheduler::result& before) {
  space.schedules_per_program = 1;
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
  scheduler::result found = sample_programs(space, how, first_with_onlookers, schedules, before);
  if (found.report.passed() || std::ranges::count(found.report.broken, "terminates") != 0) {
    return found;
  }
  how.keep_going = keeps_going;
  return sample_programs(space, how, first_with_onlookers / 2, schedules, before);  // With none.
}

// After a failure, a later part adds its counts, and its report if that names anything new.
void add_part(scheduler::result& found, scheduler::result later) {
  if (found.report.passed()) return void(found = std::move(later));
  if (text::add_new(found.report.broken, later.report.broken)) {
    found.report.text += '\n' + later.report.text;
  }
  found.report.schedules = later.report.schedules;
  found.tallies = later.tallies;
}

scheduler::result sample_all(const program_space& space, const abilities& can,
                             const check::settings& how) {
  const std::uint64_t onlookers = has_room_for_onlookers(can) ? how.schedules / 10 : 0;
  const std::uint64_t bursts = how.schedules < 10 ? 0 : 1 + how.schedules / schedules_per_burst;
  scheduler::result found = sample_programs(space, how, 0, how.schedules - onlookers - bursts, {});
  const auto goes_on = [&] {
    return found.report.passed() ||
           (how.keep_going && found.report.verdict == check::verdict::fail);
  };
  if (goes_on() && bursts > 0) add_part(found, sample_bursts(space, how, bursts, found));
  if (goes_on() && onlookers > 0) add_part(found, sample_onlookers(space, how, onlookers, found));
  if (!found.report.passed()) return found;
  const auto [index, count] = how.shard;
  const std::string shard = ", shard " + std::to_string(index) + '/' + std::to_string(count);
  const std::string summary =
      "nothing failed in " + text::counted(found.report.schedules, "schedule") + " (seed " +
      std::to_string(how.seed) + (count > 1 ? shard : "") + "): a sample, not a proof";
  found.report.text =
      scheduler::plain_result(check::verdict::pass, summary + caveats_of(found)).report.text;
  return found;
}

bool passes_if_destructor_drops(subject pool, check::settings how, const check::report& failure) {
  if (pool.contract.destructor_drops || std::ranges::count(failure.broken, "no_task_lost") == 0) {
    return false;
  }
  pool.contract.destructor_drops = true;
  how.replay = failure.token;
  how.schedules = 1;
  return search_programs(space_of(pool, how), how).report.passed();
}

void advise(const subject& pool, const check::settings& how, const program& failed,
            scheduler::result& found) {
  check::report& report = found.report;
  contract relied_on, excusing;
  if (report.verdict == check::verdict::fail) {
    relied_on = relied_on_by(failed);
    excusing = ruling_out(failed);
    excusing.destructor_drops = passes_if_destructor_drops(pool, how, report);
  }
  // The scheduler's own advice, on a thread that outlives the body.
  excusing.background_threads = found.message.find("background_threads") != std::string::npos;
  for (const contract_field& each : promising_fields) {
    if (!(relied_on.*each.member)) continue;
    report.text.insert(report.text.find(':'), ", " + report.broken.emplace_back(each.name));
  }
  report.checked.clear();
  for (const auto& tested : tested_in(found)) report.checked.push_back(tested.first);
  const std::string advice = advice_on(relied_on, excusing);
  const std::size_t program_line = report.text.find("\n  program: ");
  if (program_line != std::string::npos) report.text.insert(program_line, advice);
}

}  // namespace

scheduler::result explore_subject(const subject& pool, check::settings how,
                                  const std::string& replay_command) {
  how.background_threads |= pool.contract.background_threads;
  program_space space = space_of(pool, how);
  space.replay_command = replay_command;
  const bool samples = how.replay.empty() && how.strategy != check::strategy::exhaustive;
  scheduler::result found = samples ? sample_all(space, abilities_of(pool, how.ignore), how)
                                    : search_programs(space, how);
  check::report& report = found.report;
  if (!report.passed()) {
    if (const auto failed = program_of(space, found)) advise(pool, how, *failed, found);
  } else if (how.replay.empty() && (found.marks & took_a_task) == 0) {
    report = {.schedules = report.schedules,
              .text = "UNDECIDED: the subject accepted no task in " +
                      text::counted(report.schedules, "schedule") + ", so no promise was tested\n"};
  } else if (how.replay.empty()) {
    report.text += coverage_of(pool, found);
  }
  return found;
}

}  // namespace tidypool::harness

tidypool::check::report tidypool::check::detail::check_executor(const subject& pool,
                                                                const settings& how) {
  const auto check = [&](const settings& chosen) { return harness::explore_subject(pool, chosen); };
  return scheduler::under_environment(how, check).report;
}
