// Every schedule of a few small programs, up to two preemptions.
#include <gtest/gtest.h>

#include "proptests/pools/program/generate.hpp"
#include "proptests/pools/schedules/explore.hpp"

namespace tidypool::harness {
namespace {

check::settings exhaustively() {
  return {.schedules = exhaustive_budget, .strategy = check::strategy::exhaustive};
}

void expect_exhausted(const scheduler::result& found) {
  EXPECT_TRUE(found.passed() && found.exhausted) << found;
}

TEST(TwoTaskRace, KeepsEveryPromiseOnANewPool) {
  const scheduler::result found = explore_pool(exhaustively());
  expect_exhausted(found);
  // The races have no wait_idle, no bounded queue and never two tasks queued.
  EXPECT_EQ(found.checked.size(), 12);
  for (const char* untested : {"idle_means_no_tasks", "within_capacity", "fifo"}) {
    EXPECT_EQ(std::ranges::count(found.checked, untested), 0) << untested;
  }
}

TEST(TwoTaskRace, KeepsEveryPromiseWhenShutdownMeetsSleepingWorkers) {
  expect_exhausted(explore_pool(two_task_program(op::shutdown, 2, /*warm=*/true), exhaustively()));
}

TEST(TwoTaskRace, KeepsEveryPromiseWhenShutdownNowMeetsSleepingWorkers) {
  expect_exhausted(
      explore_pool(two_task_program(op::shutdown_now, 2, /*warm=*/true), exhaustively()));
}

TEST(SubtaskRace, KeepsEveryPromiseAgainstEitherShutdown) {
  for (const op closing : {op::shutdown, op::shutdown_now}) {
    program race = two_task_program(closing);
    race.config.finish_subtasks = true;
    race.steps[1].actor = actor_of(0);
    expect_exhausted(explore_pool(race, exhaustively()));
  }
}

// On a new pool, two tasks are too few to reach either shortcut.
TEST(FourTaskRace, KeepsEveryPromiseWhenBothShortcutsRaceShutdownNow) {
  program race = two_task_program(op::shutdown_now, 1);
  race.steps.insert(race.steps.end(),
                    {{.op = op::submit, .task = 2, .handle = handle::future}, {op::submit, 3}});
  expect_exhausted(explore_pool(race, exhaustively()));
}

}  // namespace
}  // namespace tidypool::harness
