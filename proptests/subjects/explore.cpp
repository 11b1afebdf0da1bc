#include "proptests/subjects/explore.hpp"

#include <algorithm>
#include <utility>

#include "models/promise.hpp"
#include "proptests/report/text.hpp"
#include "proptests/subjects/generate.hpp"
#include "proptests/subjects/ledger.hpp"
#include "proptests/subjects/program_search.hpp"
#include "proptests/subjects/trial.hpp"

namespace tidypool::subjects {
namespace {

using check::detail::subject;
using model::promise;

bool is_kept(promise which, const promise_names& ignored) {
  return std::ranges::count(ignored, model::name(which)) == 0;
}

// A program asks for nothing that only an ignored promise would see through.
repertoire repertoire_of(const subject& pool, const promise_names& ignored) {
  return {
      .shutdown = pool.shutdown != nullptr,
      .shutdown_now = pool.shutdown_now != nullptr,
      .await_termination =
          pool.await_termination != nullptr && is_kept(promise::terminates, ignored),
      .wait_idle = pool.wait_idle != nullptr,
      .wait_idle_at_shutdown = pool.wait_idle != nullptr && is_kept(promise::no_task_lost, ignored),
      .waits_for_tasks = is_kept(promise::queue_is_served, ignored)};
}

promise_names promises_of(const subject& pool, const promise_names& ignored) {
  promise_names names;
  const auto add = [&](promise which, bool can_show = true) {
    if (can_show && is_kept(which, ignored)) names.emplace_back(model::name(which));
  };
  const repertoire may = repertoire_of(pool, ignored);
  add(promise::no_task_lost);
  add(promise::runs_at_most_once);
  add(promise::refused_never_runs);
  add(promise::no_admission_after_shutdown, may.closes());
  add(promise::terminated_means_no_workers);
  add(promise::terminates);
  add(promise::idle_means_no_tasks, may.wait_idle);
  add(promise::queue_is_served);
  return names;
}

promise_names all_but_terminates() {
  promise_names names;
  for (const model::promise_text& other : model::promises) {
    if (other.id != promise::terminates) names.emplace_back(other.name);
  }
  return names;
}

std::vector<std::string> encoded(const std::vector<program>& programs) {
  std::vector<std::string> all(programs.size());
  std::ranges::transform(programs, all.begin(), encode);
  return all;
}

program_space space_of(const subject& pool, const promise_names& ignored_by_user,
                       const std::string& replay_command) {
  return {.generate =
              [&pool](std::uint64_t number, const promise_names& ignored) {
                return encode(generate(number, repertoire_of(pool, ignored)));
              },
          .run =
              [&pool](std::string_view bytes, const promise_names& ignored) {
                const std::optional<program> p = decode(bytes);
                if (!p || !repertoire_of(pool, {}).allows(*p)) {
                  scheduler::give_up("the token's program is not one for this subject");
                }
                run_trial(pool, *p, has_onlooker(*p) ? all_but_terminates() : ignored);
              },
          .smaller = [](std::string_view bytes) { return encoded(smaller(decode(bytes).value())); },
          .describe =
              [](std::string_view bytes) {
                const std::optional<program> p = decode(bytes);
                return p ? describe(*p) : "";
              },
          .small_programs = encoded(small_programs(repertoire_of(pool, ignored_by_user))),
          .replay_command = replay_command};
}

// Many a pool waits for termination by joining its threads, which only one caller may do, and only
// after the shutdown. So a tenth of a sample goes to programs with onlookers, in which nothing is
// held against the pool but a wait that never ends.
scheduler::result sample(const subject& pool, const check::settings& how,
                         const std::string& replay_command) {
  std::uint64_t ran = 0, marks = 0;
  const auto search = [&](std::uint64_t first_number, std::uint64_t schedules) {
    check::settings part = how;
    part.schedules = schedules;
    program_space space = space_of(pool, how.ignore, replay_command);
    space.first_number = first_number;
    space.schedules_spent = ran;
    scheduler::result found = search_programs(space, part);
    found.report.schedules = ran += found.report.schedules;
    found.marks = marks |= found.marks;
    return found;
  };
  const std::uint64_t tenth = how.schedules / 10;
  scheduler::result found = search(0, how.schedules - tenth);
  if (!found.report.passed()) return found;

  const std::uint64_t before = ran;
  found = search(first_with_onlookers, tenth);
  const bool hangs = std::ranges::count(found.report.broken, model::name(promise::terminates)) != 0;
  if (hangs || found.report.passed()) return found;
  ran = before;
  return search(first_with_onlookers / 2, tenth);  // Other programs of the first kind.
}

std::string passed_sample(std::uint64_t schedules, const check::settings& how) {
  const auto [index, count] = how.shard;
  const std::string shard = ", shard " + std::to_string(index) + '/' + std::to_string(count);
  return "PASS: nothing failed in " + text::counted(schedules, "schedule") + " (seed " +
         std::to_string(how.seed) + (count > 1 ? shard : "") + "): a sample, not a proof\n";
}

}  // namespace

scheduler::result explore(const subject& pool, const check::settings& how,
                          const std::string& replay_command) {
  const repertoire may = repertoire_of(pool, how.ignore);
  const bool samples = how.replay.empty() && how.strategy != check::strategy::exhaustive;
  const bool with_onlookers = samples && may.has_room_for_onlookers() && how.schedules >= 10;
  scheduler::result found = with_onlookers
                                ? sample(pool, how, replay_command)
                                : search_programs(space_of(pool, how.ignore, replay_command), how);
  check::report& report = found.report;
  if (report.passed() && (found.marks & took_a_task) == 0 && how.replay.empty()) {
    report.verdict = check::verdict::undecided;
    report.text = "UNDECIDED: the subject accepted no task in " +
                  text::counted(report.schedules, "schedule") + ", so no promise was tested\n";
    return found;
  }
  report.checked = promises_of(pool, how.ignore);
  if (report.passed()) {
    if (samples) report.text = passed_sample(report.schedules, how);
    const std::string held = "held to: " + text::joined(report.checked);
    report.text +=
        "\n  " + text::joined(text::wrapped(held, text::page_width - 4), "\n    ") + '\n';
  }
  return found;
}

}  // namespace tidypool::subjects

tidypool::check::report tidypool::check::detail::check_executor(const subject& pool,
                                                                const settings& how) {
  return subjects::explore(pool, how, {}).report;
}
