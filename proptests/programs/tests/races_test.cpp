// Every schedule of a few small programs, up to two preemptions.
#include <gtest/gtest.h>

#include "proptests/programs/explore.hpp"
#include "proptests/programs/generate.hpp"

namespace tidypool::programs {
namespace {

constexpr setup two_sleeping_workers{.extra_workers = 1, .warm = 1};

check::settings exhaustively() {
  return {.schedules = race_budget, .strategy = check::strategy::exhaustive};
}

void expect_exhausted(const scheduler::result& found) {
  EXPECT_TRUE(found.report.passed() && found.exhausted) << found.report;
  EXPECT_NE(found.report.text.find("exhausted within 2 preemptions"), std::string::npos);
}

TEST(TwoTaskRace, KeepsEveryPromiseOnANewPool) { expect_exhausted(explore(exhaustively())); }

TEST(TwoTaskRace, KeepsEveryPromiseWhenShutdownMeetsSleepingWorkers) {
  expect_exhausted(explore(two_task_race(action::shutdown, two_sleeping_workers), exhaustively()));
}

TEST(TwoTaskRace, KeepsEveryPromiseWhenShutdownNowMeetsSleepingWorkers) {
  expect_exhausted(
      explore(two_task_race(action::shutdown_now, two_sleeping_workers), exhaustively()));
}

// On a new pool, two tasks are too few to reach either shortcut.
TEST(FourTaskRace, KeepsEveryPromiseWhenBothShortcutsRaceShutdownNow) {
  program race = two_task_race(action::shutdown_now, {});
  race.steps.insert(race.steps.end(), {{0, action::submit, 2}, {0, action::execute, 3}});
  expect_exhausted(explore(race, exhaustively()));
}

}  // namespace
}  // namespace tidypool::programs
