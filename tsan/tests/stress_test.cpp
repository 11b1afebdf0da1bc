#include <gtest/gtest.h>

#include <array>
#include <set>
#include <thread>

#include "proptests/pools/judge/event_index.hpp"
#include "proptests/pools/shipped/storm.hpp"

namespace tidypool::stress {
namespace {

// A storm throws if its history fails.
TEST(Stress, EveryHistoryPassesTheStrictChecker) {
  for (std::uint32_t seed = 1001; seed <= 1400; ++seed) {
    ASSERT_NO_THROW(harness::storm(seed).last_round(30));
  }
}

TEST(Stress, EveryTaskOfALastingPoolMeetsOneFate) {
  std::set<std::string_view> fates;
  for (std::uint64_t seed = 1; seed <= 300; ++seed) {
    harness::storm weather(seed, /*lasting=*/true);
    for (const history::record& log : {weather.round(40), weather.last_round(40)}) {
      for (const history::life& one : history::event_index(log).lives) {
        if (one.start != history::never) fates.insert("ran");
        if (one.outside != history::never) fates.insert("ran in a caller");
        if (one.left != history::never) fates.insert("left");
        if (one.cancelled != history::never) fates.insert("cancelled");
        if (history::refusal(one.outcome)) fates.insert("refused");
      }
    }
  }
  EXPECT_EQ(fates.size(), 5) << "no task met one of the fates";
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

}  // namespace
}  // namespace tidypool::stress
