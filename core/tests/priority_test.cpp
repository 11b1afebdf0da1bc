#include <climits>
#include <tidypool/priority.hpp>

#include "gates.hpp"

namespace tidypool::test {
namespace {

TEST(Prioritized, RunsInOrderEvenAfterItIsDestroyed) {
  journal seen;
  gate busy;
  thread_pool pool({.core_size = 1});
  pool.execute(busy.as_task());
  {
    prioritized ranked(pool);
    ranked.submit(INT_MIN, seen.adding("lowest"));
    ranked.submit(0, seen.adding("first"));
    ranked.submit(0, seen.adding("second"));
    ranked.submit(INT_MAX, seen.adding("highest"));
    EXPECT_THROW(ranked.submit(0, std::function<int()>()), std::invalid_argument);
  }
  busy.open();
  pool.wait_idle();
  EXPECT_THAT(seen.lines(), ElementsAre("highest", "first", "second", "lowest"));
}

TEST(Prioritized, DiscardOldestCancelsTheLowestOfThoseThatWaited) {
  gate busy;
  thread_pool pool(
      {.core_size = 1, .queue_capacity = 2, .on_reject = reject_policy::discard_oldest});
  pool.execute(busy.as_task());
  prioritized ranked(pool);
  future<int> high = ranked.submit(9, [] { return 9; });
  future<int> low = ranked.submit(1, [] { return 1; });
  future<int> middle = ranked.submit(5, []() -> int { throw std::range_error("its own"); });
  busy.open();
  EXPECT_EQ(high.get(), 9);
  EXPECT_THROW(low.get(), cancelled);
  EXPECT_THROW(middle.get(), std::range_error);
}

TEST(Prioritized, ManySubmittersLoseNothing) {
  std::atomic<int> runs = 0;
  std::atomic<int> withdrawn = 0;
  {
    thread_pool pool({.core_size = 2, .queue_capacity = 8, .on_reject = reject_policy::block});
    prioritized ranked(pool);
    const auto submit_many = [&] {
      for (int i = 0; i < 1000; ++i) {
        future<void> result = ranked.submit(i % 7, [&] { ++runs; });
        if (i % 3 == 0) withdrawn += result.cancel();
      }
    };
    const std::jthread other(submit_many);
    submit_many();
  }
  EXPECT_EQ(runs + withdrawn, 2000);
}

}  // namespace
}  // namespace tidypool::test
