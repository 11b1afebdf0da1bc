#include "gates.hpp"

namespace tidypool::test {

TEST(Admission, FillsTheCoreThenTheQueueThenGrowsThenRejects) {
  gate held;
  thread_pool pool({.core_size = 1, .max_size = 2, .queue_capacity = 1});
  pool.execute(held.as_task());
  const task_id queued = pool.execute(held.as_task()).id;
  EXPECT_EQ(pool.stats().workers, 1);
  pool.execute(held.as_task());
  EXPECT_EQ(pool.stats().busy, 2);
  EXPECT_THAT([&] { pool.execute(nothing); }, ThrowsMessage<rejected>(HasSubstr("full")));
  EXPECT_THAT(pool.queued_ids(), ElementsAre(queued));
  held.open();
  pool.wait_idle();
  const statistics seen = pool.stats();
  EXPECT_EQ(std::tie(seen.largest, seen.accepted, seen.completed, seen.rejected),
            std::tuple(2U, 3U, 3U, 1U));
}

TEST(Admission, GrowFirstUsesAnIdleWorkerThenGrowsThenQueues) {
  gate held;
  thread_pool pool({.core_size = 1, .max_size = 2, .grow_first = true});
  pool.prestart_one();
  pool.execute(held.as_task());
  EXPECT_EQ(pool.stats().workers, 1);
  pool.execute(held.as_task());
  pool.execute(nothing);
  held.await_arrivals(2);
  EXPECT_EQ(pool.stats().queued, 1);
  held.open();
}

TEST(Admission, RefusesAnEmptyTask) {
  thread_pool pool;
  EXPECT_THROW(pool.execute(task()), std::invalid_argument);
  EXPECT_THROW(pool.try_execute(task()), std::invalid_argument);
  EXPECT_THROW(pool.submit(std::function<int(int)>(), 1), std::invalid_argument);
  EXPECT_EQ(pool.stats().workers, 0);
}

// One worker, held at a gate, and a queue that is full.
struct full_pool {
  full_pool(decltype(options::on_reject) policy, std::size_t capacity)
      : pool({.core_size = 1,
              .queue_capacity = capacity,
              .on_reject = std::move(policy),
              .on_discard = [this](task lost) { discarded.push_back(lost.id()); }}) {
    for (std::size_t i = 0; i <= capacity; ++i) pool.execute(held.as_task());
  }
  ~full_pool() { held.open(); }

  gate held;
  std::vector<task_id> discarded;
  thread_pool pool;
};

TEST(Policy, TryExecuteSkipsItAndLeavesTheTaskWithTheCaller) {
  full_pool full(reject_policy::block, 0);
  task work = nothing;
  const auto offer = [&] { return full.pool.try_execute(std::move(work)).outcome; };
  EXPECT_EQ(offer(), admission::rejected);
  EXPECT_TRUE(work);
  full.held.open();
  full.pool.wait_idle();
  EXPECT_EQ(offer(), admission::accepted);
  EXPECT_FALSE(work);
}

TEST(Policy, CallerRunsOnTheSubmitterUntilShutdown) {
  full_pool full(reject_policy::caller_runs, 1);
  EXPECT_EQ(full.pool.submit(std::this_thread::get_id).get(), std::this_thread::get_id());
  EXPECT_EQ(full.pool.execute(nothing).outcome, admission::ran_in_caller);
  EXPECT_THROW(full.pool.execute([] { throw 1; }), int);
  full.pool.shutdown();
  EXPECT_EQ(full.pool.execute(nothing).outcome, admission::discarded);
  EXPECT_EQ(full.pool.stats().completed, 0);
}

TEST(Policy, DiscardOldestEvictsTheHeadInTheOpen) {
  full_pool full(reject_policy::discard_oldest, 2);
  const std::vector<task_id> before = full.pool.queued_ids();
  const receipt given = full.pool.execute(nothing);
  EXPECT_EQ(given.outcome, admission::accepted);
  EXPECT_THAT(full.discarded, ElementsAre(before[0]));
  EXPECT_THAT(full.pool.queued_ids(), ElementsAre(before[1], given.id));
  EXPECT_EQ(full.pool.stats().discarded, 1);
}

TEST(Policy, WithNothingToEvictTheNewTaskIsDiscarded) {
  for (const reject_policy policy : {reject_policy::discard, reject_policy::discard_oldest}) {
    full_pool full(policy, 0);
    const receipt given = full.pool.execute(nothing);
    EXPECT_EQ(given.outcome, admission::discarded);
    EXPECT_THAT(full.discarded, ElementsAre(given.id));
    EXPECT_THROW(full.pool.submit(nothing).get(), cancelled);
  }
}

TEST(Policy, AHandlerGetsTheTaskInEveryState) {
  std::vector<task> kept;
  full_pool full([&](task refused) { kept.push_back(std::move(refused)); }, 0);
  EXPECT_EQ(full.pool.execute(nothing).outcome, admission::rejected);
  full.pool.shutdown();
  auto answer = full.pool.submit([] { return 7; });
  kept.at(1)();
  EXPECT_EQ(answer.get(), 7);
  EXPECT_EQ(full.pool.stats().rejected, 2);
}

TEST(Policy, BlockWaitsForRoom) {
  full_pool full(reject_policy::block, 1);
  std::thread submitter([&] { full.pool.execute(nothing); });
  EXPECT_TRUE(full.pool.remove(full.pool.queued_ids().at(0)));
  submitter.join();
  submitter = std::thread([&] { full.pool.execute(nothing); });
  EXPECT_EQ(full.pool.stats().accepted, 3);
  full.held.open();
  submitter.join();
  EXPECT_EQ(full.pool.stats().accepted, 4);
}

TEST(Policy, BlockEndsInRejectionAtShutdown) {
  full_pool full(reject_policy::block, 0);
  const std::jthread submitter([&] { EXPECT_THROW(full.pool.execute(nothing), rejected); });
  full.pool.shutdown();
}

}  // namespace tidypool::test
