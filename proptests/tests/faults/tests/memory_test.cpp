// What the pool allocates, by count, and what it does when it cannot.
#include <array>
#include <tidypool/priority.hpp>

#include "heap.hpp"
#include "schedules.hpp"

namespace tidypool::test {
namespace {

// Queues that many tasks behind a held worker, and drains them. Returns the heap's size at the top.
std::int64_t burst(thread_pool& pool, int tasks, const auto& submit_one) {
  gate busy;
  pool.execute(busy.as_task());
  busy.await_arrivals(1);
  for (int i = 0; i < tasks; ++i) submit_one();
  const std::int64_t peak = heap::bytes_in_use();
  busy.open();
  pool.wait_idle();
  return peak;
}

// Those of a second burst, when the queue has what it needs.
std::int64_t steady_allocations(thread_pool& pool, int tasks, const auto& submit_one) {
  burst(pool, tasks, submit_one);
  const std::int64_t before = heap::allocations();
  burst(pool, tasks, submit_one);
  return heap::allocations() - before;
}

// How many tasks the queue holds when it first asks for several pages at once.
int length_of_a_long_queue() {
  thread_pool pool({.core_size = 1});
  int length = 0;
  bool found = false;
  burst(pool, 10'000, [&] {
    const std::int64_t before = heap::bytes_in_use();
    pool.execute(nothing);
    found = found || heap::bytes_in_use() - before > 8'000;
    length += found ? 0 : 1;
  });
  EXPECT_TRUE(found);
  return length;
}

}  // namespace

TEST(Memory, AnExecuteOfASmallCallableAllocatesNothing) {
  thread_pool pool({.core_size = 1});
  const auto small = [shared = std::make_shared<int>(), words = std::array<int, 8>()] {
    return *shared + words[0];
  };
  static_assert(sizeof small == 48);
  EXPECT_EQ(steady_allocations(pool, 5000, [&] { pool.execute(small); }), 0);
}

TEST(Memory, ASubmitAllocatesOnce) {
  thread_pool pool({.core_size = 1});
  EXPECT_EQ(steady_allocations(pool, 5000, [&] { pool.submit(std::plus(), 1, 2); }), 5000);
}

TEST(Memory, AQueuedTaskTakesAtMostEightyBytes) {
  const auto most_bytes_a_task = [](auto callable) {
    thread_pool pool({.core_size = 1});
    const std::int64_t before = heap::bytes_in_use();
    std::int64_t queued = 0;
    std::int64_t most = 0;
    burst(pool, 70'000, [&] {
      pool.execute(callable);
      if (++queued >= 1'000) most = std::max(most, (heap::bytes_in_use() - before) / queued);
    });
    return most;
  };
  EXPECT_LT(most_bytes_a_task([bytes = std::array<char, 48>()] { return bytes[0]; }), 80);
  EXPECT_LT(most_bytes_a_task([bytes = std::array<char, 16>()] { return bytes[0]; }), 40);
}

TEST(Memory, AWaitingTaskOfPrioritizedTakesAtMost280Bytes) {
  thread_pool pool({.core_size = 1});
  prioritized ranked(pool);
  int count = 0;
  const std::int64_t before = heap::bytes_in_use();
  const std::int64_t peak = burst(pool, 20'000, [&] { ranked.submit(++count % 10, nothing); });
  EXPECT_LE((peak - before) / count, 280);
}

TEST(Leak, TheMemoryOfABurstIsGivenBack) {
  thread_pool pool({.core_size = 1});
  const std::int64_t before = heap::bytes_in_use();
  const std::int64_t peak = burst(pool, 1'000'000, [&] { pool.execute(nothing); });
  EXPECT_LT(heap::bytes_in_use() - before, (peak - before) / 10);
}

TEST(Leak, TheMemoryOfRemovedTasksIsGivenBack) {
  gate busy;
  thread_pool pool({.core_size = 1});
  pool.execute(busy.as_task());
  const task_id kept = pool.execute(nothing).id;
  const std::int64_t before = heap::bytes_in_use();
  task_id last = 0;
  for (int i = 0; i < 600'000; ++i) last = pool.execute(nothing).id;
  const std::int64_t peak = heap::bytes_in_use();
  while (last > kept) pool.remove(last--);
  EXPECT_LT(heap::bytes_in_use() - before, (peak - before) / 3);
  EXPECT_THAT(pool.queued_ids(), ElementsAre(kept));
  busy.open();
}

TEST(OutOfMemory, TheSubmitterGetsBadAllocAndThePoolIsAsItWas) {
  expect_always(
      [] {
        gate busy;
        std::atomic<std::size_t> ran = 0;
        thread_pool pool({.core_size = 1});
        pool.execute(busy.as_task());
        std::size_t queued = 0;
        for (int growths = 0; growths < 2; ++growths) {
          task next;
          const auto fill = [&] {
            for (;; ++queued) pool.try_execute(std::move(next = [&] { ++ran; }));
          };
          heap::fail_after(0);
          require(throws<std::bad_alloc>(fill));
          const statistics after = pool.stats();
          require(after.queued == queued && after.accepted == queued + 1, "the pool is as it was");
          require(pool.try_execute(std::move(next)).outcome == admission::accepted,
                  "so is the task");
          ++queued;
        }
        busy.open();
        pool.wait_idle();
        require(ran == queued, "every accepted task ran");
      },
      10);
}

TEST(OutOfMemory, ALongQueueMakesDoWithLess) {
  const int length = length_of_a_long_queue();
  for (const int successes : {0, 1, 2, 3}) {  // A list, its two chunks, and the queue's own list.
    const auto body = [=] {
      thread_pool pool({.core_size = 1});
      int submits = 0;
      burst(pool, length + 1, [&] {
        if (submits++ == length) heap::fail_after(successes);
        require(!throws<std::bad_alloc>([&] { pool.execute(nothing); }), "the task is accepted");
      });
      require(!heap::failure_is_pending(), "an allocation did fail");
    };
    expect_always(body, 2);
  }
}

TEST(ShutdownHang, NoTaskIsStrandedInAQueueThatIsGrowing) {
  expect_always(
      [length = length_of_a_long_queue()] {
        gate busy;
        thread_pool pool({.core_size = 1});
        pool.execute(busy.as_task());
        for (int i = 0; i < length; ++i) pool.execute(nothing);
        bool accepted = false;
        std::thread late([&] { accepted = !throws<rejected>([&] { pool.execute(nothing); }); });
        const std::size_t handed_back = pool.shutdown_now().size();
        late.join();
        require(std::cmp_equal(handed_back, length + int{accepted}), "every task is handed back");
        busy.open();
      },
      200);
}

TEST(OutOfMemory, ABlockedSubmitterThatFailsLeavesItsPlaceToTheNext) {
  expect_always([] {
    gate busy;
    std::atomic<int> failed = 0;
    thread_pool pool({.core_size = 1, .queue_capacity = 0, .on_reject = reject_policy::block});
    pool.execute(busy.as_task());
    const auto submit_one = [&] {
      failed += throws<std::bad_alloc>([&] { pool.execute(nothing); });
    };
    std::thread first(submit_one);
    std::thread second(submit_one);
    wait_until_quiet();
    heap::fail_after(0);  // The queue has yet to allocate.
    busy.open();
    first.join();
    second.join();
    require(failed == 1, "one submitter failed, and the other got in");
  });
}

TEST(OutOfMemory, ShutdownNowStillStopsThePool) {
  expect_always([] {
    gate has_token;
    has_token.open();
    std::vector<task_id> discarded;
    discarded.reserve(3);
    thread_pool pool(
        {.core_size = 1, .on_discard = [&](task unrun) { discarded.push_back(unrun.id()); }});
    future<bool> running = pool.submit([&] {
      gate stopped;
      const std::stop_callback open(this_task::stop_token(), [&] { stopped.open(); });
      has_token.pass();
      stopped.pass();
      return this_task::is_interrupted();
    });
    future<void> queued[] = {pool.submit(nothing), pool.submit(nothing), pool.submit(nothing)};
    has_token.await_arrivals(1);

    heap::fail_all();
    const bool failed = throws<std::bad_alloc>([&] { pool.shutdown_now(); });
    if (!failed) pool.await_termination();
    heap::cancel_failure();

    require(!failed && running.get(), "the task was interrupted, and its token stopped");
    require(pool.stats().discarded == 3, "the discards are counted");
    require(discarded == std::vector{queued[0].id(), queued[1].id(), queued[2].id()});
    for (future<void>& each : queued) require(throws<cancelled>([&] { each.get(); }));
  });
}

}  // namespace tidypool::test
