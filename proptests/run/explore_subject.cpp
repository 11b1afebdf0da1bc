#include "models/promise.hpp"
#include "proptests/program/generate.hpp"
#include "proptests/program/payload.hpp"
#include "proptests/report/text.hpp"
#include "proptests/run/explore.hpp"
#include "proptests/run/program_search.hpp"
#include "proptests/run/subject_run.hpp"

namespace tidypool::harness {
namespace {

promise_names all_but_terminates() {
  promise_names names;
  for (const model::promise_text& other : model::promises) {
    if (other.id != model::promise::terminates) names.emplace_back(other.name);
  }
  return names;
}

// Many a pool waits for termination by joining its threads, which only one caller may do, and only
// after the shutdown. So a tenth of a sample goes to programs with onlookers, in which nothing is
// held against the pool but a wait that never ends.
scheduler::result sample_with_onlookers(const program_space& space, const check::settings& how) {
  const std::uint64_t tenth = how.schedules / 10;
  scheduler::result most = sample_programs(space, how, 0, how.schedules - tenth, {});
  if (!most.report.passed()) return most;
  scheduler::result found = sample_programs(space, how, first_with_onlookers, tenth, most);
  if (found.report.passed() || std::ranges::count(found.report.broken, "terminates") != 0)
    return found;
  return sample_programs(space, how, first_with_onlookers / 2, tenth, most);  // Of the first kind.
}

std::string passed_sample(std::uint64_t schedules, const check::settings& how) {
  const auto [index, count] = how.shard;
  const std::string shard = ", shard " + std::to_string(index) + '/' + std::to_string(count);
  return "PASS: nothing failed in " + text::counted(schedules, "schedule") + " (seed " +
         std::to_string(how.seed) + (count > 1 ? shard : "") + "): a sample, not a proof\n";
}

}  // namespace

scheduler::result explore_subject(const check::detail::subject& pool, const check::settings& how,
                                  const std::string& replay_command) {
  const abilities can = abilities_of(pool, how.ignore);
  const program_space space{.generate =
                                [&](auto number, auto& ignored) {
                                  return subject_program(abilities_of(pool, ignored), number);
                                },
                            .run =
                                [&](auto& p, auto& ignored) {
                                  run_subject(pool, p,
                                              has_onlooker(p) ? all_but_terminates() : ignored);
                                },
                            .encode = encode_for_subject,
                            .decode = decode_for_subject,
                            .describe = describe_for_subject,
                            .small_programs = small_subject_programs(can),
                            .replay_command = replay_command};
  const bool samples = how.replay.empty() && how.strategy != check::strategy::exhaustive;
  scheduler::result found = samples && has_room_for_onlookers(can) && how.schedules >= 10
                                ? sample_with_onlookers(space, how)
                                : search_programs(space, how);
  check::report& report = found.report;
  if (!report.passed()) return found;
  if ((found.marks & took_a_task) == 0 && how.replay.empty()) {
    report = {.schedules = report.schedules,
              .text = "UNDECIDED: the subject accepted no task in " +
                      text::counted(report.schedules, "schedule") + ", so no promise was tested\n"};
    return found;
  }
  if (samples) report.text = passed_sample(report.schedules, how);
  report.text += '\n' + text::paragraph("held to: " + text::joined(report.checked));
  return found;
}

}  // namespace tidypool::harness

tidypool::check::report tidypool::check::detail::check_executor(const subject& pool,
                                                                const settings& how) {
  const auto check = [&](const settings& chosen) { return harness::explore_subject(pool, chosen); };
  return scheduler::under_environment(how, check).report;
}
