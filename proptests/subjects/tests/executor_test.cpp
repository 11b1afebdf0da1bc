#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <stdexcept>
#include <tidypool/check.hpp>

#include "proptests/pools/schedules/explore.hpp"
#include "proptests/subjects/bundled/bundled.hpp"
#include "proptests/subjects/bundled/textbook_pool.hpp"
#include "proptests/subjects/tests/other_pools.hpp"
#include "proptests/subjects/tests/quirky_pool.hpp"

namespace tidypool::subjects {

// Names each instance of a test.
void PrintTo(const bundled_subject& one, std::ostream* out) { *out << one.name; }

namespace tests {
namespace {

using check::executor;
using check::verdict;
using check::detail::check_executor;
using check::detail::erase;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

// Enough for a sound pool to meet every kind of program. Faulty ones get the default.
constexpr std::uint64_t brief = 1000;

#define QUIRK(name, ...) {#name, "", erase<with<quirk::name>>(), __VA_ARGS__}

std::vector<bundled_subject> all_subjects(bool faulty) {
  std::vector<bundled_subject> all{
      {"runs_in_caller", "", erase<runs_in_caller>()},
      {"thread_for_each_task", "", erase<thread_for_each_task>()},
      {"jthreads", "", erase<jthread_pool>()},
      {"steals_and_spins", "", erase<stealing_pool>()},
      QUIRK(lifo),
      QUIRK(lazy_threads),
      QUIRK(polls),
      QUIRK(full_queue_refuses),
      QUIRK(full_queue_throws),
      QUIRK(full_queue_blocks),
      QUIRK(full_queue_runs_in_caller),
      QUIRK(shutdown_blocks),
      QUIRK(shutdown_runs_the_rest),
      QUIRK(joins_without_a_lock),
      QUIRK(runs_twice, "runs_at_most_once"),
      QUIRK(runs_what_it_refused, "refused_never_runs"),
      QUIRK(accepts_after_shutdown, "no_admission_after_shutdown"),
      QUIRK(evicts_in_silence, "no_task_lost"),
      QUIRK(one_worker_only, "queue_is_served"),
      QUIRK(woken_only_by_keep_alive, "queue_is_served"),
      QUIRK(polls_in_vain, "queue_is_served"),
      QUIRK(runs_under_its_lock, "queue_is_served|deadlock"),
      QUIRK(trusts_a_wake_up, "no_task_lost"),
      QUIRK(awaits_the_queue_alone, "terminated_means_no_workers"),
      QUIRK(wakes_one_at_shutdown, "terminates"),
      QUIRK(wakes_one_at_termination, "terminates"),
      QUIRK(forgets_blocked_submitters, "deadlock"),
      QUIRK(hands_back_too_few, "no_task_lost"),
      QUIRK(hands_back_copies, "runs_at_most_once"),
  };
  all.insert(all.end(), bundled().begin(), bundled().end());
  std::erase_if(all, [&](const bundled_subject& one) { return one.breaks.empty() == faulty; });
  return all;
}

using SoundSubject = testing::TestWithParam<bundled_subject>;
using FaultySubject = testing::TestWithParam<bundled_subject>;

INSTANTIATE_TEST_SUITE_P(, SoundSubject, testing::ValuesIn(all_subjects(false)),
                         testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(, FaultySubject, testing::ValuesIn(all_subjects(true)),
                         testing::PrintToStringParamName());

TEST_P(SoundSubject, Passes) {
  const check::report report = check_executor(GetParam().subject, {.schedules = brief});
  EXPECT_TRUE(report.passed()) << report;
  EXPECT_EQ(report.schedules, brief);
}

TEST_P(FaultySubject, FailsAndReplaysFromItsTokenAlone) {
  check::settings how{.seed = 2, .shrink = false};
  // A task that will be lost may first be seen to go unserved, which ends the schedule.
  if (GetParam().breaks == "no_task_lost") how.ignore = {"queue_is_served"};
  const check::report report = check_executor(GetParam().subject, how);
  ASSERT_THAT(report.broken, Contains(testing::MatchesRegex(std::string(GetParam().breaks))))
      << report;
  const check::report again = check_executor(GetParam().subject, {.replay = report.token});
  EXPECT_EQ(again.broken, report.broken) << again;
  EXPECT_EQ(again.schedules, 1);
}

using sound = textbook_pool<textbook_fault::none>;
using wakes_when_empty = textbook_pool<textbook_fault::wake_when_empty>;
using does_not_drain = textbook_pool<textbook_fault::no_drain>;

template <class Subject>
reports::result result_of(const check::settings& how = {}) {
  return harness::explore_subject(erase<Subject>(), how);
}

struct refuses_all {
  explicit refuses_all(std::size_t) {}
  bool submit(const work&) { return false; }
};

struct throws_at_shutdown : runs_in_caller {
  using runs_in_caller::runs_in_caller;
  void shutdown() { throw std::runtime_error("not now"); }
};

TEST(Subject, ThatAcceptsNothingIsUndecided) {
  EXPECT_EQ(result_of<refuses_all>({.schedules = 100}).why(), reports::reason::untested);
}

TEST(Subject, ThatThrowsOutsideSubmitFails) {
  const reports::result found = result_of<throws_at_shutdown>();
  ASSERT_THAT(found.broken(), ElementsAre("exception"));
  EXPECT_THAT(found.findings[0].what, HasSubstr("not now"));
}

TEST(Subject, IsHeldOnlyToWhatItsOperationsCanShow) {
  EXPECT_THAT(executor<runs_in_caller>({.schedules = 100}).checked,
              ElementsAre("no_task_lost", "runs_at_most_once", "terminated_means_no_workers",
                          "terminates"));
  EXPECT_THAT(executor<sound>({.schedules = 100}).checked,
              testing::IsSupersetOf({"refused_never_runs", "no_admission_after_shutdown",
                                     "idle_means_no_tasks", "queue_is_served"}));
}

TEST(Subject, ThatPassesIsToldThatAtomicsWereNotSeen) {
  EXPECT_THAT(result_of<sound>({.schedules = 100, .inline_atomics = false}).caveats,
              Contains(HasSubstr("Atomics were not seen")));
}

template <class Subject>
void expect_pass_without(const std::string& promise) {
  const check::report report = executor<Subject>({.schedules = brief, .ignore = {promise}});
  EXPECT_TRUE(report.passed()) << report;
  EXPECT_THAT(report.checked, Not(Contains(promise)));
}

TEST(Subject, IsNotHeldToAnIgnoredPromise) {
  expect_pass_without<wakes_when_empty>("queue_is_served");
  expect_pass_without<with<quirk::one_worker_only>>("queue_is_served");
  expect_pass_without<does_not_drain>("no_task_lost");
  expect_pass_without<with<quirk::evicts_in_silence>>("no_task_lost");
  expect_pass_without<with<quirk::accepts_after_shutdown>>("no_admission_after_shutdown");
}

TEST(Subject, IsStillHeldToTheOtherPromises) {
  const check::report report = executor<wakes_when_empty>({.ignore = {"no_task_lost"}});
  EXPECT_THAT(report.broken, ElementsAre("queue_is_served"));
  EXPECT_EQ(executor<wakes_when_empty>({.replay = report.token}).broken, report.broken);
}

TEST(Subject, CannotIgnoreWhatIsNoPromise) {
  EXPECT_THROW(executor<sound>({.ignore = {"no_task_lots"}}), std::invalid_argument);
}

TEST(Subject, FailureShrinksToTheLeastProgram) {
  for (const std::uint64_t seed : {1, 2, 3}) {
    EXPECT_EQ(result_of<does_not_drain>({.seed = seed}).findings.at(0).program_in_words,
              "1 worker; A: submit");
  }
}

TEST(Subject, ReportIsTheSameWithAnyNumberOfJobs) {
  EXPECT_EQ(executor<wakes_when_empty>({.jobs = 3}).text, executor<wakes_when_empty>().text);
}

TEST(Subject, TokenOfAnotherSubjectIsNoFailure) {
  const std::string token = executor<textbook_pool<textbook_fault::early_wait_idle>>().token;
  EXPECT_EQ(executor<runs_in_caller>({.replay = token}).verdict, verdict::undecided);
}

TEST(Subject, ExhaustiveSearchSaysWhetherItFinished) {
  check::settings how{
      .schedules = 1'000'000, .strategy = check::strategy::exhaustive, .preemptions = 0};
  EXPECT_TRUE(result_of<sound>(how).exhausted);
  EXPECT_THAT(executor<does_not_drain>(how).broken, Contains("no_task_lost"));
  how.schedules = 20;
  EXPECT_EQ(result_of<sound>(how).why(), reports::reason::budget);
}

}  // namespace
}  // namespace tests
}  // namespace tidypool::subjects
