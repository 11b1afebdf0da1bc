// The sharing of time, on a clock of the test's own.
#include "proptests/suites/dealer.hpp"

#include <gtest/gtest.h>

#include <algorithm>

namespace tidypool::suites {
namespace {

using namespace std::chrono_literals;

struct imagined_test {
  std::chrono::microseconds a_schedule = 1ms;
  std::uint64_t behaviours = ~std::uint64_t{0};

  std::uint64_t schedules = 0;
  milliseconds spent{};
};

/// One job, in which each turn costs 10 ms to start. Returns the time that it all took.
milliseconds deal(std::vector<imagined_test>& tests, milliseconds time, std::uint64_t most = 0) {
  dealer turns({tests.size(), most});
  milliseconds now{};
  while (time == 0ms || now < time) {
    const auto next =
        turns.next(time == 0ms ? time : time - now, 1, [](std::size_t) { return true; });
    if (!next) break;
    imagined_test& one = tests[next->test];
    const std::uint64_t count =
        next->time == 0ms ? next->schedules
                          : std::min<std::uint64_t>(next->schedules, next->time / one.a_schedule);
    const milliseconds took =
        10ms + (count < next->schedules ? next->time
                                        : std::chrono::ceil<milliseconds>(one.a_schedule * count));
    turns.record(*next, {took, count, std::min(count, one.behaviours)});
    one.schedules += count;
    one.spent += took;
    now += took;
  }
  return now;
}

TEST(Dealer, SpendsTheTimeAndGivesEachOfAThousandTestsItsPart) {
  std::vector<imagined_test> tests(1'000);
  const milliseconds took = deal(tests, 60s);
  EXPECT_GE(took, 59s);
  EXPECT_LE(took, 61s);
  EXPECT_GE(std::ranges::min(tests, {}, &imagined_test::schedules).schedules, 10U);
}

TEST(Dealer, FavoursATestThatStillShowsSomethingNew) {
  std::vector<imagined_test> tests{{.behaviours = 5}, {}};
  deal(tests, 60s);
  EXPECT_GT(tests[1].spent, 10 * tests[0].spent);
}

TEST(Dealer, LeavesHungTestsLessThanTheOthers) {
  for (const std::size_t hung : {1, 3}) {
    std::vector<imagined_test> tests(20);
    std::fill_n(tests.begin(), hung, imagined_test{.a_schedule = 1h});
    deal(tests, 60s);
    EXPECT_GT(tests.back().spent, 60s / 20 / 3);
  }
}

TEST(Dealer, GivesASlowTestTheTimeForOneSchedule) {
  std::vector<imagined_test> tests(100);
  tests.front().a_schedule = 10s;
  deal(tests, 60s);
  EXPECT_GE(tests.front().schedules, 1U);
  EXPECT_GT(tests.back().schedules, 100U);
}

TEST(Dealer, GivesAThousandSchedulesOrFiveSecondsIfThereIsNoBudget) {
  std::vector<imagined_test> tests{{}, {.a_schedule = 1s}};
  deal(tests, 0ms);
  EXPECT_EQ(tests[0].schedules, 1 + 1'000U);
  EXPECT_EQ(tests[1].schedules, 1 + 5U);
}

TEST(Dealer, EndsEarlyOnceEveryTestHasHadItsSchedules) {
  std::vector<imagined_test> tests(3);
  EXPECT_LT(deal(tests, 60s, 2'500), 10s);
  EXPECT_EQ(tests.back().schedules, 1 + 2'500U);
}

}  // namespace
}  // namespace tidypool::suites
