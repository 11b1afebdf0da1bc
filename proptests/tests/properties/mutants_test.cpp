// The search has teeth: it finds each fault of proptests/tests/mutants/pool.mutants.
#include "proptests/tests/mutants/mutants.hpp"

#include <gtest/gtest.h>

#include "proptests/pools/program/generate.hpp"
#include "proptests/pools/properties/bare_programs.hpp"
#include "proptests/pools/schedules/explore.hpp"
#include "proptests/tests/properties/property.hpp"

namespace tidypool::harness {
namespace {

class Mutant : public testing::TestWithParam<std::string_view> {
 protected:
  Mutant() { mutants::choose(GetParam()); }
};

std::vector<std::string_view> mutant_names() {
  std::vector<std::string_view> names;
  for (const mutants::mutant& each : mutants::all()) names.push_back(each.name);
  return names;
}

TEST_P(Mutant, IsCaughtAndItsTokenReplays) {
  const check::report found = as_report(explore_pool({.schedules = 10'000, .shrink = false}));
  ASSERT_EQ(found.verdict, check::verdict::fail) << found;
  EXPECT_EQ(explore_pool({.replay = found.token}).broken(), found.broken) << found;
}

INSTANTIATE_TEST_SUITE_P(, Mutant, testing::ValuesIn(mutant_names()),
                         [](const auto& each) { return std::string(each.param); });

TEST(Mutants, RapidCheckShrinksTheProgram) {
  mutants::choose("drain_misses_a_task");
  const std::optional<counterexample> found = check_property(10'000);
  ASSERT_TRUE(found);
  EXPECT_EQ(found->report.broken.front(), "no_task_lost");
  EXPECT_LE(found->script.steps.size(), 3U) << found->report;
}

TEST(Mutants, TheExhaustiveSearchFindsAFaultInTheTwoTaskRace) {
  mutants::choose("stop_spares_a_start");
  const check::report found = as_report(
      explore_pool(two_task_program(op::shutdown_now),
                   {.schedules = exhaustive_budget, .strategy = check::strategy::exhaustive}));
  EXPECT_EQ(found.broken, std::vector<std::string>{"stop_interrupts_tasks"}) << found;
}

TEST(Mutants, TheSearchWithNoBoundFindsATaskThatAShutdownLoses) {
  mutants::choose("drain_misses_a_task");
  EXPECT_EQ(exhaust_bare_programs(1).broken(), std::vector<std::string>{"no_task_lost"});
}

TEST(Mutants, AShrunkTokenReplaysAHundredTimesOfAHundred) {
  mutants::choose("undone_reservation");
  const scheduler::result found = explore_pool({});
  ASSERT_EQ(found.verdict(), check::verdict::fail) << found;
  for (int i = 0; i < 100; ++i) {
    const scheduler::result again = explore_pool({.replay = found.token()});
    ASSERT_EQ(again.broken(), found.broken());
    ASSERT_EQ(again.findings[0].attachment, found.findings[0].attachment);
  }
}

TEST(Mutants, WithNoneSwitchedOnTheCopyPasses) {
  mutants::choose("");
  const check::report found = as_report(explore_pool({.schedules = 10'000}));
  EXPECT_TRUE(found.passed()) << found;
}

}  // namespace
}  // namespace tidypool::harness
