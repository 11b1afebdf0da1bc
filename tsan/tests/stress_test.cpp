#include <gtest/gtest.h>

#include <array>
#include <stdexcept>
#include <thread>

#include "proptests/histories/tests/workload.hpp"
#include "proptests/histories/write.hpp"
#include "tsan/storm.hpp"

namespace tidypool::stress {
namespace {

TEST(Stress, EveryLoggedHistoryPassesTheStrictChecker) {
  for (std::uint32_t seed = 1001; seed <= 1400; ++seed) {
    const history::record log = history::workload::run(seed, 30);
    const history::judgement found = judge(log, {.strict = true});
    ASSERT_EQ(found.verdict, check::verdict::pass) << "seed " << seed << '\n'
                                                   << explain(log, found);
  }
}

TEST(Stress, EveryUnloggedTaskMeetsOneFate) {
  totals sum;
  for (std::uint64_t seed = 1; seed <= 300; ++seed) {
    storm weather(seed);
    weather.round(40, sum);
    weather.last_round(40, sum);
  }
  for (const auto met :
       {sum.ran_on_worker, sum.ran_elsewhere, sum.refused, sum.given_up, sum.cancelled}) {
    EXPECT_GT(met, 0) << "no task met one of the fates";
  }
}

// Long queues, so that both ends are at work at once while chunks are added and reused.
TEST(Stress, AFloodRunsEachTaskOnceUnlessItIsRemoved) {
  constexpr std::size_t each = 30'000;
  for (const std::size_t capacity : {each * 3, std::size_t{50}}) {
    std::vector<int> fates(each * 3);
    thread_pool pool(
        {.core_size = 2, .queue_capacity = capacity, .on_reject = reject_policy::block});
    const auto produce = [&](std::size_t first) {
      for (std::size_t n = first; n < first + each; ++n) {
        int* const fate = &fates[n];
        *fate = 10;
        const auto wide = [all = std::array{fate, fate, fate, fate, fate}] { ++*all.back(); };
        const task_id id = pool.execute(n % 3 == 0 ? task(wide) : task([fate] { ++*fate; })).id;
        if (n % 500 == 0 && pool.remove(id)) ++*fate;
      }
    };
    {
      const std::jthread second(produce, each), third(produce, each * 2);
      produce(0);
    }
    pool.wait_idle();
    EXPECT_EQ(std::ranges::count(fates, 11), fates.size());
  }
}

TEST(Stress, TheAuditRefusesEachWrongTicket) {
  const auto objection = [](const ticket& wrong, std::vector<task_id> given_up = {}) {
    try {
      totals sum;
      audit({&wrong, 1}, std::move(given_up), sum);
      return std::string();
    } catch (const std::runtime_error& fault) {
      return std::string(fault.what());
    }
  };
  const ticket ran{.question = 5, .id = 1, .answer = 5, .destructions = 1};
  const auto but = [&](auto field, auto value) {
    ticket changed = ran;
    changed.*field = value;
    return objection(changed);
  };
  EXPECT_EQ(objection(ran), "");
  EXPECT_EQ(objection(ran, {1}), "task 1 met two fates");
  EXPECT_EQ(but(&ticket::answer, 0), "task 1 was lost");
  EXPECT_EQ(but(&ticket::answer, 10), "task 1 met two fates");
  EXPECT_EQ(but(&ticket::refused, true), "task 1 met two fates");
  EXPECT_EQ(but(&ticket::cancelled, true), "task 1 ran though it was cancelled");
  EXPECT_EQ(but(&ticket::destructions, 0), "task 1 was not destroyed exactly once");
  EXPECT_EQ(but(&ticket::answer_after_wait, 0), "task 1 ran after a wait for it had ended");
}

}  // namespace
}  // namespace tidypool::stress
