#include "gates.hpp"

namespace tidypool::test {

TEST(Future, CarriesAnyKindOfResult) {
  thread_pool pool({.core_size = 1});
  int number = 1;
  std::pair<int, int> pair{1, 2};
  EXPECT_EQ(*pool.submit([](auto given) { return given; }, std::make_unique<int>(3)).get(), 3);
  EXPECT_EQ(&pool.submit([](int& given) -> int& { return given; }, std::ref(number)).get(),
            &number);
  EXPECT_EQ(pool.submit([&]() -> int&& { return static_cast<int&&>(number); }).get(), 1);
  EXPECT_EQ(&pool.submit(&std::pair<int, int>::second, &pair).get(), &pair.second);
  EXPECT_EQ(pool.submit(&std::string::size, std::string("four")).get(), 4);
}

TEST(Future, GivesItsValueOnce) {
  auto answer = thread_pool().submit([] { return 1; });
  EXPECT_EQ(answer.get(), 1);
  EXPECT_THROW(answer.get(), std::future_error);
  EXPECT_FALSE(answer.cancel());
  EXPECT_FALSE(answer.interrupt());
  answer = {};
  EXPECT_FALSE(answer.valid());
  EXPECT_THROW(answer.wait(), std::future_error);
}

TEST(Future, WhenReadyItsCallableIsGoneAndItsWorkerIsFree) {
  thread_pool pool({.core_size = 1, .queue_capacity = 0});
  const auto captured = std::make_shared<int>();
  for (std::uint64_t round = 1; round <= 500; ++round) {
    pool.submit([captured] {}).get();
    ASSERT_EQ(captured.use_count(), 1);
    ASSERT_EQ(pool.stats().completed, round);
  }
}

TEST(Future, ADroppedOnesResultIsGoneBeforeThePoolIsIdle) {
  gate held;
  thread_pool pool;
  const auto captured = std::make_shared<int>();
  pool.submit([&] { return held.pass(), std::shared_ptr<int>(captured); });
  held.open();
  pool.wait_idle();
  EXPECT_EQ(captured.use_count(), 1);
}

TEST(Future, CancelFreesTheSlotAndWakesEveryWaiter) {
  gate held;
  thread_pool pool({.core_size = 1});
  auto running = pool.submit(held.as_task());
  auto queued = pool.submit([] { ADD_FAILURE() << "a cancelled task ran"; });
  std::array<std::jthread, 3> waiters;
  for (auto& each : waiters) each = std::jthread([&] { EXPECT_THROW(queued.get(), cancelled); });
  EXPECT_EQ(queued.wait_for(1ms), std::future_status::timeout);
  EXPECT_EQ(queued.wait_for(-1s), std::future_status::timeout);
  EXPECT_FALSE(running.cancel());
  EXPECT_FALSE(queued.interrupt());
  EXPECT_TRUE(queued.cancel());
  EXPECT_EQ(pool.stats().queued, 0);
  held.open();
}

TEST(Future, FollowsAHandedBackTask) {
  gate held;
  thread_pool pool({.core_size = 1});
  pool.execute(held.as_task());
  std::array<future<int>, 4> futures;
  for (auto& each : futures) each = pool.submit([] { return 1; });
  std::vector<task> tasks = pool.shutdown_now();
  held.open();

  thread_pool other;
  tasks[0]();
  tasks[0]();
  const receipt resubmitted = other.execute(std::move(tasks[1]));
  EXPECT_TRUE(futures[2].cancel());
  other.execute(std::move(tasks[2]));
  tasks.clear();

  EXPECT_EQ(futures[0].get(), 1);
  EXPECT_EQ(futures[1].get(), 1);
  EXPECT_EQ(futures[1].id(), resubmitted.id);
  EXPECT_THROW(futures[2].get(), cancelled);
  EXPECT_THROW(futures[3].get(), cancelled);
}

}  // namespace tidypool::test
