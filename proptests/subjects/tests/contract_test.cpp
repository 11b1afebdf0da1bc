#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "proptests/pools/program/contract.hpp"
#include "proptests/pools/schedules/explore.hpp"
#include "proptests/subjects/bundled/elastic_pool.hpp"
#include "proptests/subjects/bundled/textbook_pool.hpp"
#include "proptests/subjects/tests/contract_pool.hpp"
#include "proptests/subjects/tests/quirky_pool.hpp"

namespace tidypool::subjects::tests {
namespace {

using check::contract;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

traits chosen_traits;

struct adapter : contract_pool {
  explicit adapter(std::size_t workers) : contract_pool(workers, chosen_traits) {}
  std::vector<check::operation> operations() {
    return {{"hold everything", [this] { pause(); }, true}};
  }
};

// A pool that detaches its workers cannot wait for them in a shutdown.
reports::result judged(traits is, contract terms, const check::settings& how = {},
                       bool operates = false) {
  chosen_traits = is;
  check::detail::subject pool = check::detail::erase<adapter>();
  pool.contract = terms;
  if (is.detaches) pool.shutdown = nullptr;
  if (!operates) pool.operations = nullptr;
  return harness::explore_subject(pool, how);
}

/// The first cell of each row of the result's tables, or of its first finding's.
std::vector<std::string> listed_in(const reports::result& found) {
  std::vector<std::string> names;
  for (const auto& section : found.passed() ? found.sections : found.findings[0].sections) {
    for (const text::row& each : section.rows) names.push_back(each.front());
  }
  return names;
}

contract only(std::string_view field) {
  contract terms;
  for (const auto& each : harness::excusing_fields) terms.*each.member = each.name == field;
  for (const auto& each : harness::promising_fields) terms.*each.member = each.name == field;
  return terms;
}

contract every_promise() {
  contract terms;
  for (const auto& each : harness::promising_fields) terms.*each.member = true;
  return terms;
}

struct example {
  std::string field;
  traits sound, faulty;
  std::string breaks = field;
};
void PrintTo(const example& one, std::ostream* out) { *out << one.field; }

constexpr std::uint64_t short_sample = 1000;

using ExcusingField = testing::TestWithParam<example>;
using PromisingField = testing::TestWithParam<example>;

// clang-format off
INSTANTIATE_TEST_SUITE_P(, ExcusingField, testing::ValuesIn(std::vector<example>{
    {"one_submitter", {.checks_submitter = true}, {.checks_submitter = true, .shutdown_drops = true}, "no_task_lost"},
    {"per_worker_queues", {.lanes = true}, {.lanes = true, .loses_wake_up = true}, "queue_is_served"},
    {"destructor_drops", {.drops = true}, {.drops = true, .shutdown_drops = true}, "no_task_lost"},
    {"background_threads", {.detaches = true}, {.detaches = true, .leaves_running = true}, "terminated_means_no_workers"},
    {"owner_waits", {.checks_waiter = true}, {.checks_waiter = true, .shutdown_drops = true}, "no_task_lost"},
    {"no_submit_after_shutdown", {.never_refuses = true}, {.never_refuses = true, .shutdown_drops = true}, "no_task_lost"},
    {"no_subtasks_in_destructor", {.checks_destructor = true}, {.checks_destructor = true, .shutdown_drops = true}, "no_task_lost"},
}), testing::PrintToStringParamName());

INSTANTIATE_TEST_SUITE_P(, PromisingField, testing::ValuesIn(std::vector<example>{
    {"fifo", {}, {.lifo = true}},
    {"exact_workers", {}, {.spare_worker = true}},
    {"tasks_may_throw", {.rethrows = true}, {.dies_of_error = true}},
    {"releases_tasks", {}, {.releases_late = true}},
    {"task_destructors_may_submit", {.blocks = true}, {.releases_locked = true}},
    {"shutdowns_may_overlap", {}, {.joins_unlocked = true}},
    {"many_workers", {}, {.most_workers = 7}},
    {"survives_failed_starts", {}, {.counts_failed_start = true}},
}), testing::PrintToStringParamName());
// clang-format on

void expect_fails_and_replays(const example& one, std::uint64_t schedules) {
  const reports::result report = judged(one.faulty, only(one.field), {.schedules = schedules});
  ASSERT_THAT(report.broken(), Contains(one.breaks)) << report;
  EXPECT_EQ(judged(one.faulty, only(one.field), {.replay = report.token()}).broken(),
            report.broken());
}

TEST_P(ExcusingField, PassesASoundPool) {
  const reports::result report =
      judged(GetParam().sound, only(GetParam().field), {.schedules = short_sample});
  EXPECT_TRUE(report.passed()) << report;
}

TEST_P(ExcusingField, FailsAFaultyPoolWithinAThousandSchedules) {
  expect_fails_and_replays(GetParam(), 1000);
}

TEST_P(ExcusingField, IsNamedByAFailureThatItWouldExcuse) {
  const reports::result report = judged(GetParam().sound, {});
  EXPECT_EQ(report.verdict(), check::verdict::fail);
  EXPECT_THAT(listed_in(report), ElementsAre("contract." + GetParam().field)) << report;
}

TEST_P(PromisingField, PassesASoundPoolAndSaysHowOftenItWasTested) {
  const reports::result report =
      judged(GetParam().sound, only(GetParam().field), {.schedules = short_sample});
  EXPECT_TRUE(report.passed()) << report;
  EXPECT_THAT(report.checked, Contains(GetParam().field));
  EXPECT_THAT(report.sections.at(0).rows,
              Contains(ElementsAre(GetParam().field, testing::ContainsRegex("sampled [1-9]"))));
  EXPECT_THAT(listed_in(report), Not(Contains("contract." + GetParam().field)));
}

TEST_P(PromisingField, FailsAFaultyPool) { expect_fails_and_replays(GetParam(), 10'000); }

TEST_P(PromisingField, IsNotAskedOfAPoolThatOmitsOrIgnoresIt) {
  const std::string& field = GetParam().field;
  const reports::result omitted = judged(GetParam().faulty, {}, {.schedules = short_sample});
  EXPECT_TRUE(omitted.passed()) << omitted;
  EXPECT_THAT(listed_in(omitted), Contains("contract." + field));
  const reports::result ignored =
      judged(GetParam().faulty, only(field), {.schedules = short_sample, .ignore = {field}});
  EXPECT_TRUE(ignored.passed()) << ignored;
  EXPECT_THAT(ignored.checked, Not(Contains(field)));
}

TEST(Contract, FieldsGoTogether) {
  contract terms = every_promise();
  reports::result report = judged({.blocks = true}, terms, {.schedules = 3000}, true);
  EXPECT_TRUE(report.passed()) << report;
  terms.per_worker_queues = terms.destructor_drops = terms.background_threads = true;
  report = judged({.lanes = true, .blocks = true, .drops = true, .detaches = true}, terms,
                  {.schedules = 3000}, true);
  EXPECT_TRUE(report.passed()) << report;
  terms = every_promise();
  terms.owner_waits = terms.no_submit_after_shutdown = terms.no_subtasks_in_destructor = true;
  report = judged(
      {.blocks = true, .checks_waiter = true, .never_refuses = true, .checks_destructor = true},
      terms, {.schedules = 3000}, true);
  EXPECT_TRUE(report.passed()) << report;
}

TEST(Contract, IsExhaustedInSmallPrograms) {
  const check::settings how{
      .schedules = 1'000'000, .strategy = check::strategy::exhaustive, .preemptions = 1};
  EXPECT_THAT(judged({.counts_failed_start = true}, only("survives_failed_starts"), how).broken(),
              Contains("survives_failed_starts"));
}

TEST(Contract, ExcusesNoFailureOfAnotherKind) {
  EXPECT_THAT(listed_in(harness::explore_subject(
                  check::detail::erase<textbook_pool<textbook_fault::stop_outside_lock>>(), {})),
              IsEmpty());
  EXPECT_THAT(listed_in(judged({.ring = 2}, {})), IsEmpty());
  EXPECT_THAT(judged({.drops = true, .ring = 2}, only("destructor_drops")).verdict(),
              check::verdict::fail);
}

// Its program also has a second submitter, and a shutdown by another thread than the owner.
TEST(Contract, TheNarrowestExcuseIsOffered) {
  EXPECT_THAT(listed_in(harness::explore_subject(
                  check::detail::erase<elastic_pool<elastic_fault::undone_reservation>>(), {})),
              ElementsAre("contract.no_submit_after_shutdown"));
}

TEST(Contract, AConstructorThatLosesItsThreadsToAFailedStartFails) {
  check::detail::subject pool = check::detail::erase<textbook_pool<textbook_fault::none>>();
  pool.contract = only("survives_failed_starts");
  const reports::result report = harness::explore_subject(pool, {});
  EXPECT_THAT(report.broken(), Contains("survives_failed_starts"));
  EXPECT_THAT(as_report(report).text, HasSubstr("fails to start a thread"));
}

TEST(Contract, ATaskInItsCallersThreadIsOnNoWorker) {
  check::detail::subject pool = check::detail::erase<with<quirk::full_queue_runs_in_caller>>();
  pool.contract = {.fifo = true, .exact_workers = true};
  const reports::result report = harness::explore_subject(pool, {.schedules = short_sample});
  EXPECT_TRUE(report.passed()) << report;
  EXPECT_THAT(report.checked, testing::IsSupersetOf({"fifo", "exact_workers"}));
}

TEST(Operation, ThatLosesAWakeUpFailsAndIsShownByName) {
  const reports::result report = judged({.pause_loses_wake_up = true}, {}, {}, true);
  EXPECT_THAT(report.broken(), Contains("queue_is_served")) << report;
  EXPECT_THAT(as_report(report).text, HasSubstr("hold everything"));
  EXPECT_EQ(judged({.pause_loses_wake_up = true}, {}, {.replay = report.token()}, true).broken(),
            report.broken());
}

TEST(Burst, OverflowsALongRingAndShrinksToItsSize) {
  EXPECT_THAT(judged({.ring = 1024}, {}, {.schedules = 100, .shrink = false}).broken(),
              Contains("no_task_lost"));
  const reports::result report = judged({.ring = 50}, {}, {.schedules = 100});
  EXPECT_THAT(report.findings.at(0).program_in_words,
              testing::MatchesRegex("1 worker; A: submit burst of 5[12]"));
  EXPECT_EQ(judged({.ring = 50}, {}, {.replay = report.token()}).broken(), report.broken());
}

TEST(Burst, StillComesAfterAFailureIfTheSearchKeepsGoing) {
  const reports::result report =
      judged({.lifo = true, .ring = 50}, {.fifo = true}, {.schedules = 200, .keep_going = true});
  EXPECT_THAT(report.broken(), testing::IsSupersetOf({"fifo", "no_task_lost"})) << report;
  EXPECT_EQ(report.schedules, 200);
  EXPECT_THAT(
      judged({.lifo = true, .ring = 50}, {.fifo = true}, {.replay = report.token()}).broken(),
      testing::ElementsAre("fifo"));
}

struct declares_its_contract : adapter {
  using adapter::adapter;
  static constexpr check::contract contract{.fifo = true};
};

struct has_other_members_of_those_names : contract_pool {
  explicit has_other_members_of_those_names(std::size_t workers) : contract_pool(workers, {}) {}
  int operations() const { return contract; }
  int contract = 0;
};

TEST(Adapter, IsAskedForItsContractAndOperations) {
  const auto declared = check::detail::erase<declares_its_contract>();
  EXPECT_TRUE(declared.contract.fifo && !declared.contract.exact_workers && declared.operations);
  EXPECT_FALSE(check::detail::erase<has_other_members_of_those_names>().operations);
}

}  // namespace
}  // namespace tidypool::subjects::tests
