// A spin gives way, and a computation is no spin.

#include <atomic>
#include <csignal>

#include "proptests/scheduler/tests/expect.hpp"

namespace tidypool::scheduler {
namespace {

using spin = void (*)(std::atomic<bool>& is_shut);

void spin_with_a_pause(std::atomic<bool>& is_shut) {
  while (is_shut) __builtin_ia32_pause();
}

void spin_on_an_exchange(std::atomic<bool>& is_shut) {
  while (is_shut.exchange(true)) {
  }
}

void spin_on_a_load(std::atomic<bool>& is_shut) {
  while (is_shut) {
  }
}

void spin_and_count(std::atomic<bool>& is_shut) {
  for ([[maybe_unused]] long turns = 0; is_shut; ++turns) {
  }
}

void spin_at_random(std::atomic<bool>& is_shut) {
  const std::atomic<bool> other = true;
  const std::atomic<bool>* const both[] = {&is_shut, &other};
  for (unsigned lot = 0; *both[lot >> 16 & 1];) lot = lot * 0x9e3779b1 + 1;
}

// Its branches depend on a count that comes round.
void spin_in_rounds(std::atomic<bool>& is_shut) {
  for (volatile unsigned lane = 0; is_shut && lane < 3;) lane = (lane + 1) % 3;
}

class Spin : public testing::TestWithParam<std::pair<const char*, spin>> {};

TEST_P(Spin, GivesWayAndHidesNoFaultBehindIt) {
  const auto twin = [](bool is_sound) {
    return [=] {
      std::atomic<bool> is_shut = true;
      std::atomic<int> taken = 0;
      on_threads(2, [&](unsigned name) {
        name == 0 ? GetParam().second(is_shut) : is_shut.store(false);
        if (taken == 0) ++taken;
      });
      require(is_sound || taken == 1);
    };
  };
  expect_pass(twin(true));
  expect_failure("assertion", twin(false));
}

TEST_P(Spin, ThatNothingCanEndIsALivelockWithItsFunctionAndLine) {
  const auto body = [] {
    std::atomic<bool> is_shut = true;
    std::jthread(GetParam().second, std::ref(is_shut)).join();
  };
  const result all = search_of(body, {.step_limit = 10'000, .shrink = false});
  ASSERT_THAT(all.broken(), ElementsAre("livelock")) << all;
  const reports::trace& told = all.findings.front().trace;
  const auto spinner = std::ranges::find(told.ending, stance::goes_round,
                                         [](const auto& one) { return one.stance; });
  ASSERT_NE(spinner, told.ending.end());
  const auto& [how, deed] = *spinner;
  EXPECT_THAT(told.stack_of(deed).at(0).function, HasSubstr(GetParam().first));
  EXPECT_NE(told.stack_of(deed).at(0).line, 0U);
}

INSTANTIATE_TEST_SUITE_P(Each, Spin,
                         testing::Values(std::pair("with_a_pause", &spin_with_a_pause),
                                         std::pair("on_an_exchange", &spin_on_an_exchange),
                                         std::pair("on_a_load", &spin_on_a_load),
                                         std::pair("and_count", &spin_and_count),
                                         std::pair("at_random", &spin_at_random),
                                         std::pair("in_rounds", &spin_in_rounds)),
                         [](const auto& one) { return one.param.first; });

TEST(PlainSpin, IsFoundOnTheBatonWithEverySignalBlocked) {
  const auto body = [] {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, nullptr);
    std::atomic<bool> is_shut = true;
    on_threads(2,
               [&](unsigned name) { name == 0 ? spin_on_a_load(is_shut) : is_shut.store(false); });
  };
  const result found =
      search_of(body, {.schedules = 8, .thread_switch = check::thread_switch::baton});
  EXPECT_TRUE(found.passed()) << found;
}

// Each would pass the step limit if its turns were steps. The last looks the same for long
// stretches.
TEST(NoSpin, IsALongComputation) {
  const auto body = [] {
    std::atomic<bool> is_cancelled = false, is_alive = true;
    for (long turn = 0; turn < 20'000'000 && !is_cancelled;) ++turn;
    for (int turn = 0; turn < 50'000; ++turn) is_alive = true;
    for (int turn = 0; turn < 50'000; ++turn) __builtin_ia32_pause();
    for (long turn = 0; turn >> 26 == 0;) ++turn;
  };
  const result found = search_of(body, {.schedules = 1, .step_limit = 1'000, .patience = 60s});
  EXPECT_TRUE(found.passed()) << found;
}

void compute_for_ever() {
  for (unsigned long number = 1; number != 0;) number += 2;
}

TEST(StuckThread, IsReportedWithItsStack) {
  const result found =
      search_of([] { std::jthread(compute_for_ever).join(); }, {.patience = 300ms});
  ASSERT_EQ(found.why(), reason::out_of_sight) << found;
  EXPECT_THAT(text_of(found.findings.front()), HasSubstr("compute_for_ever"));
}

}  // namespace
}  // namespace tidypool::scheduler
