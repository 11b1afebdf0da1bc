#include "gates.hpp"

namespace tidypool::test {

TEST(Task, IsEmptyWhenMadeFromNothingCallable) {
  EXPECT_FALSE(task());
  EXPECT_FALSE(task(std::function<void()>()));
  EXPECT_FALSE(task(static_cast<void (*)()>(nullptr)));
  EXPECT_TRUE(task(nothing));
  EXPECT_THROW(task()(), std::bad_function_call);
}

TEST(Task, KeepsItsCallableThroughMovesAndDestroysItOnce) {
  const auto runs = std::make_shared<int>(0);
  struct alignas(128) wide {
    int step = 1;
  };
  std::vector<task> tasks;
  tasks.emplace_back([runs] { ++*runs; });
  tasks.emplace_back([runs, step = std::make_unique<int>(1)] { *runs += *step; });
  tasks.emplace_back([runs, big = std::array<int, 99>{1}] { *runs += big[0]; });
  tasks.emplace_back([runs, aligned = wide()] { *runs += aligned.step; });
  task moved;
  for (task& each : tasks) (moved = std::move(each))();
  EXPECT_EQ(*runs, 4);
  moved = task();
  EXPECT_EQ(runs.use_count(), 1);
}

TEST(Task, HasNoIdUntilSubmittedAndANewOneEachTime) {
  thread_pool pool({.core_size = 1});
  pool.shutdown();
  task work = nothing;
  EXPECT_EQ(work.id(), 0);
  const auto offer = [&] { return pool.try_execute(std::move(work)).id; };
  const task_id first = offer();
  EXPECT_EQ(work.id(), first);
  EXPECT_GT(offer(), first);
}

TEST(Timeout, TakesAnyDurationWithoutOverflow) {
  using seconds = std::chrono::duration<double>;
  EXPECT_EQ(timeout(2s), 2s);
  EXPECT_EQ(timeout(seconds(0.25)), 250ms);
  EXPECT_EQ(timeout(std::chrono::hours::max()), timeout::max());
  EXPECT_EQ(timeout(std::chrono::hours::min()), timeout::min());
  EXPECT_EQ(timeout(seconds(std::numeric_limits<double>::infinity())), timeout::max());
  EXPECT_LT(timeout(seconds(std::numeric_limits<double>::quiet_NaN())), 0s);
  EXPECT_LT(timeout(seconds(-1e-12)), 0s);
  EXPECT_GT(timeout(seconds(1e-12)), 0s);
}

}  // namespace tidypool::test
