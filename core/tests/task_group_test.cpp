#include <tidypool/task_group.hpp>

#include "gates.hpp"

namespace tidypool::test {
namespace {

int count_leaves(thread_pool& pool, int depth, int children) {
  if (depth == 0) return 1;
  std::vector<int> counts(children);
  task_group group(pool);
  for (int& count : counts) group.run([&] { count = count_leaves(pool, depth - 1, children); });
  group.wait();
  int sum = 0;
  for (const int count : counts) sum += count;
  return sum;
}

TEST(TaskGroup, NestsDeeplyOnOneWorker) {
  thread_pool pool({.core_size = 1});
  EXPECT_EQ(pool.submit([&] { return count_leaves(pool, 500, 1); }).get(), 1);
}

TEST(TaskGroup, FinishesATreeWhileThePoolIsStopped) {
  thread_pool pool({.core_size = 4});
  const std::jthread closer([&] {
    await([&] { return pool.stats().accepted > 0; });
    pool.shutdown_now();
  });
  EXPECT_EQ(count_leaves(pool, 9, 3), 19683);
}

TEST(TaskGroup, NeedsNoThread) {
  const std::atomic<bool> failing = true;
  thread_pool pool({.thread_factory = unreliable_factory(failing)});
  EXPECT_EQ(count_leaves(pool, 3, 2), 8);
}

TEST(TaskGroup, RethrowsTheFirstExceptionAndIsThenAsNew) {
  journal seen;
  thread_pool pool({.on_error = seen.adding("reported")});
  pool.shutdown();
  task_group group(pool);
  group.run([] { throw std::runtime_error("first"); });
  group.run([] { throw std::runtime_error("second"); });
  group.run(seen.adding("ran"));
  EXPECT_THAT([&] { group.wait(); }, ThrowsMessage<std::runtime_error>("first"));
  group.run(seen.adding("cancelled"));
  group.cancel();
  EXPECT_THROW(group.wait(), cancelled);
  group.run(seen.adding("ran again"));
  group.wait();
  EXPECT_THAT(seen.lines(), ElementsAre("reported", "ran", "ran again"));
  EXPECT_THROW(group.run(task()), std::invalid_argument);
}

TEST(TaskGroup, ItsOwnTaskMayNotWaitForItEvenThroughAnotherGroup) {
  thread_pool pool;
  pool.shutdown();
  task_group outer(pool);
  outer.run([&] {
    task_group inner(pool);
    inner.run([&] { outer.wait(); });
    inner.wait();
  });
  EXPECT_THROW(outer.wait(), std::system_error);
}

TEST(TaskGroup, ItsTicketMayOutliveItAndThePool) {
  std::vector<task> handed_back;
  int runs = 0;
  {
    gate busy;
    thread_pool pool({.core_size = 1});
    pool.execute(busy.as_task());
    task_group group(pool);
    group.run([&] { ++runs; });
    handed_back = pool.shutdown_now();
    busy.open();
  }
  ASSERT_EQ(handed_back.size(), 1);
  handed_back.front()();
  EXPECT_EQ(runs, 1);
}

TEST(ParallelFor, VisitsEachIndexOnce) {
  thread_pool pool({.core_size = 3});
  for (const std::size_t size : {0, 1, 2, 257, 100'000}) {
    std::vector<int> visits(size);
    parallel_for(pool, 0, size, [&](std::size_t index) { ++visits[index]; });
    EXPECT_EQ(visits, std::vector<int>(size, 1));
  }
}

TEST(ParallelFor, TakesRangesAtTheEdgesOfTheirTypes) {
  thread_pool pool;
  const auto count = [&](auto first, auto last) {
    std::atomic<int> within = 0;
    parallel_for(pool, first, last, [&](auto index) { within += index >= first && index < last; });
    return within.load();
  };
  EXPECT_EQ(count(std::int8_t{-128}, std::int8_t{127}), 255);
  EXPECT_EQ(count(INT64_MIN, INT64_MIN + 3), 3);
  EXPECT_EQ(count(UINT64_MAX - 3, UINT64_MAX), 3);
  EXPECT_EQ(count(5, -5), 0);
  EXPECT_THROW(parallel_for(pool, -1, 3U, [](unsigned) {}), std::invalid_argument);
}

TEST(ParallelFor, AnExceptionEndsAnEndlessLoop) {
  thread_pool pool({.on_error = [](const std::exception_ptr&) {}});
  const auto fail = [](std::int64_t) { throw std::range_error("stop"); };
  EXPECT_THROW(parallel_for(pool, INT64_MIN, INT64_MAX, fail), std::range_error);
}

}  // namespace
}  // namespace tidypool::test
