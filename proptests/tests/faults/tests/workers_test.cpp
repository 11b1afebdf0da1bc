// Faults in how workers come, wake and go.
#include "schedules.hpp"

namespace tidypool::test {

TEST(LostWakeUp, EveryTaskRunsBeforeTheDestructorReturns) {
  for (int tasks = 0; tasks <= 4; ++tasks) {
    expect_always(
        [tasks] {
          std::atomic<int> ran = 0;
          {
            thread_pool pool({.core_size = 2});
            for (int i = 0; i < tasks; ++i) pool.execute([&] { ++ran; });
          }
          require(ran == tasks, "every task ran");
        },
        200);
  }
}

TEST(LostWakeUp, NoTaskWaitsWhileAWorkerSleeps) {
  expect_always([] {
    gate all_three;
    thread_pool pool({.core_size = 3});
    pool.prestart_all();
    for (int i = 0; i < 3; ++i) pool.execute(all_three.as_task());
    all_three.await_arrivals(3);
    all_three.open();
  });
}

TEST(KeepAlive, ATaskSubmittedAsTheOnlyWorkerExpiresRuns) {
  expect_always([] {
    thread_pool pool({.core_size = 0, .max_size = 1, .keep_alive = 1ms});
    for (int i = 0; i < 3; ++i) pool.submit(nothing).get();
  });
}

TEST(KeepAlive, AWorkerThatBecomesSurplusInItsSleepExpires) {
  expect_always([] {
    gate busy;
    gate left;
    left.open();
    thread_pool pool(
        {.core_size = 2, .max_size = 3, .queue_capacity = 0, .on_thread_exit = left.as_task()});
    pool.prestart_all();
    wait_until_quiet();
    pool.execute(busy.as_task());
    const task_id second = pool.execute(busy.as_task()).id;
    pool.execute(busy.as_task());
    if (pool.remove(second)) left.await_arrivals(1);
    busy.open();
  });
}

TEST(NoThread, EachSubmitterGetsTheErrorOrItsTaskRuns) {
  for (const int failures : {1, 100}) {
    expect_always([failures] {
      std::atomic<int> to_fail = failures;
      const auto make = [&](std::function<void()> body) {
        if (--to_fail >= 0) throw no_thread();
        return std::thread(std::move(body));
      };
      thread_pool pool({.core_size = 1, .thread_factory = make});
      const auto submit_one = [&] {
        bool ran = false;
        const bool failed = throws<no_thread>([&] { pool.submit([&] { ran = true; }).get(); });
        require(ran != failed, "the task ran or its submitter got the error");
      };
      {
        const std::jthread first(submit_one);
        const std::jthread second(submit_one);
      }
      to_fail = 0;
      pool.submit(nothing).get();
    });
  }
}

TEST(Resize, FromATaskAndUnderLoadNeverWaitsOrLosesATask) {
  expect_always([] {
    gate busy;
    std::atomic<int> ran = 0;
    thread_pool pool({.core_size = 2});
    pool.execute(busy.as_task());
    std::thread resizer([&] {
      pool.resize(4, 4);  // The core passes the old maximum,
      pool.resize(1, 1);  // and the maximum the old core.
    });
    pool.execute([&] { pool.resize(0, 1); });
    for (int i = 0; i < 3; ++i) pool.execute([&] { ++ran; });
    resizer.join();
    busy.open();
    pool.wait_idle();
    require(ran == 3, "every task ran");
    wait_until_quiet();
    require(pool.stats().workers <= 1, "the surplus workers left");
  });
}

TEST(AdmissionSurprise, AnUnboundedQueueGrowsThePoolOnlyWithGrowFirst) {
  for (const bool grow_first : {false, true}) {
    gate busy;
    thread_pool pool({.core_size = 1, .max_size = 3, .grow_first = grow_first});
    for (int i = 0; i < 100; ++i) pool.execute(busy.as_task());
    EXPECT_EQ(pool.stats().largest, grow_first ? 3 : 1);
    busy.open();
  }
}

TEST(AdmissionSurprise, ABusyQueueDoesNotStandInForAWorker) {
  for (const bool grow_first : {false, true}) {
    gate busy;
    thread_pool pool({.core_size = 1, .grow_first = grow_first});
    pool.execute(busy.as_task());
    pool.remove(pool.execute(nothing).id);
    pool.resize(grow_first ? 1 : 2, 2);
    pool.execute(busy.as_task());
    EXPECT_EQ(pool.stats().workers, 2);
    busy.open();
  }
}

TEST(Leak, ThreadsAreJoinedAsTheyRetire) {
  expect_always([] {
    std::atomic<int> unjoined = 0;
    const auto make = [&](std::function<void()> body) {
      ++unjoined;
      return counted_thread{std::thread(std::move(body)), &unjoined};
    };
    {
      thread_pool pool({.core_size = 0, .keep_alive = 0s, .thread_factory = make});
      for (int i = 0; i < 5; ++i) {
        pool.execute(nothing);
        wait_until_quiet();
        require(unjoined == 1, "each leaver joined the one before it");
      }
    }
    require(unjoined == 0, "the destructor joined the rest");
  });
}

TEST(SlowExit, LeaversDoNotQueueBehindEachOther) {
  expect_always(
      [] {
        gate leaving;
        thread_pool pool({.core_size = 0, .keep_alive = 0s});
        for (int i = 0; i < 5; ++i) {
          pool.execute([&] { thread_local const auto slow = on_release(leaving.as_task()); });
          wait_until_quiet();
        }
        leaving.await_arrivals(4);  // The fifth is the one that joins.
        leaving.open();
      },
      100);
}

TEST(SlowExit, TheDestructorLetsAllWorkersLeaveAtOnce) {
  expect_always(
      [] {
        gate leaving;
        const std::jthread opener([&] {
          leaving.await_arrivals(3);
          leaving.open();
        });
        thread_pool pool({.core_size = 3, .on_thread_start = [&] {
                            thread_local const auto slow = on_release(leaving.as_task());
                          }});
        pool.prestart_all();
      },
      100);
}

}  // namespace tidypool::test
