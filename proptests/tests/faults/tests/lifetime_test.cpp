// Faults at the end of a pool's life, or of a task's.
#include "schedules.hpp"

namespace tidypool::test {

TEST(OwnWorker, WaitingForThePoolIsAnError) {
  expect_always([] {
    thread_pool pool({.core_size = 1});
    const auto wait_in_vain = [&] {
      require(throws<std::system_error>([&] { pool.wait_idle(); }));
      require(throws<std::system_error>([&] { pool.await_termination(); }));
      require(throws<std::system_error>([&] { pool.shutdown_within(for_ever); }));
    };
    pool.submit(wait_in_vain).get();
    require(pool.state() == run_state::running, "the refused shutdown_within changed nothing");
  });
}

TEST(OwnWorker, ATaskMayDropTheLastReference) {
  expect_always([] {
    // The pool's copy of a hook goes with the pool. A schedule ends when every thread has.
    std::promise<void> freed;
    auto was_freed = freed.get_future();
    auto farewell = on_release(
        [shared = std::make_shared<decltype(freed)>(std::move(freed))] { shared->set_value(); });
    std::atomic<int> ran = 0;
    auto pool = std::make_shared<thread_pool>(
        options{.core_size = 2, .on_terminated = [farewell = std::move(farewell)] {}});
    pool->execute([pool] {});
    for (int i = 0; i < 2; ++i) pool->execute([&] { ++ran; });
    pool = nullptr;
    was_freed.wait();
    require(ran == 2, "the pool drained");
  });
}

TEST(OwnWorker, AThreadLocalMayDropTheLastReference) {
  expect_always([] {
    auto pool = std::make_shared<thread_pool>(options{.core_size = 0, .keep_alive = 0s});
    pool->execute([pool] { thread_local const std::shared_ptr<thread_pool> cached = pool; });
  });
}

// The second worker fails to start, so the task is queued while its submitter is still inside.
TEST(OwnWorker, ThePoolOutlivesTheSubmitThatGaveItAway) {
  struct slow_error {
    std::shared_ptr<void> payload;
  };
  expect_always([] {
    std::atomic<int> starts = 0;
    std::atomic<bool> terminated = false;
    const auto make = [&](std::function<void()> body) {
      if (++starts == 1) return std::thread(std::move(body));
      throw slow_error{on_release([&] {
        wait_until_quiet();
        require(!terminated, "the pool waits for the submit");
      })};
    };
    auto owner = std::make_unique<thread_pool>(options{
        .core_size = 2, .thread_factory = make, .on_terminated = [&] { terminated = true; }});
    thread_pool& pool = *owner;
    pool.prestart_one();
    pool.execute([owner = std::move(owner)] {});
    wait_until_quiet();
    require(terminated, "the pool terminated");
  });
}

TEST(ShutdownHang, ShutdownEndsATaskThatResubmitsItself) {
  expect_always([] {
    std::atomic<int> refused = 0;
    std::atomic<int> generation = 0;
    std::function<void()> breed;
    gate closing;
    {
      thread_pool pool({.core_size = 2, .on_shutdown = [&] { closing.open(); }});
      const bool is_before_the_destructor = check::choose(2) == 0;
      breed = [&pool, &closing, &generation, &refused, &breed] {
        closing.pass();
        require(++generation <= 3, "no task is accepted after the shutdown");
        if (generation == 3) pool.shutdown();
        refused += throws<rejected>([&] { pool.execute(breed); });
      };
      pool.execute(breed);
      if (is_before_the_destructor) pool.shutdown();
    }
    require(refused == 1, "the line of subtasks ended in a refusal");
  });
}

TEST(ShutdownHang, TheDestructorsSubtasksDoNotAllWaitForRoom) {
  expect_always([] {
    std::atomic<int> ran = 0;
    std::function<void(int)> breed;
    {
      thread_pool pool({.core_size = 1 + check::choose(2),
                        .queue_capacity = check::choose(2),
                        .on_reject = reject_policy::block});
      breed = [&](int depth) {
        ++ran;
        for (int i = 0; depth > 1 && i < 2; ++i) pool.submit(breed, depth - 1);
      };
      pool.submit(breed, 3);
    }
    require(ran == 7, "the whole tree ran");
  });
}

TEST(ShutdownHang, TheDestructorRefusesABlockedSubmitter) {
  expect_always([] {
    gate busy;
    std::jthread submitter;
    thread_pool pool({.core_size = 1, .queue_capacity = 1, .on_reject = reject_policy::block});
    pool.execute(busy.as_task());
    pool.execute(nothing);
    submitter = std::jthread([&] {
      require(throws<rejected>([&] { pool.execute(nothing); }), "the submitter is refused");
      busy.open();
    });
    wait_until_quiet();
  });
}

TEST(OrphanedFuture, IsCancelledHoweverItsTaskIsDropped) {
  const std::function<void(thread_pool&, task_id)> ways_to_drop[] = {
      [](thread_pool& pool, task_id) { pool.execute(nothing); },  // Evicts it.
      [](thread_pool& pool, task_id id) { pool.remove(id); },
      [](thread_pool& pool, task_id) { pool.shutdown_now(); }};
  for (const auto& drop : ways_to_drop) {
    expect_always(
        [&] {
          gate busy;
          thread_pool pool(
              {.core_size = 1, .queue_capacity = 1, .on_reject = reject_policy::discard_oldest});
          pool.execute(busy.as_task());
          future<void> orphan = pool.submit(nothing);
          {
            const std::jthread waiter([&] { orphan.wait(); });
            const std::jthread getter([&] { require(throws<cancelled>([&] { orphan.get(); })); });
            drop(pool, orphan.id());
          }
          busy.open();
        },
        200);
  }
}

TEST(StrayInterrupt, NeverReachesTheWorkersNextTask) {
  expect_always([] {
    thread_pool pool({.core_size = 1});
    future<void> target = pool.submit([] { static_cast<void>(this_task::stop_token()); });
    future<bool> next = pool.submit(
        [] { return this_task::stop_token().stop_requested() || this_task::is_interrupted(); });
    target.interrupt();
    require(!next.get(), "the next task saw no interrupt");
  });
}

TEST(LateRelease, ACaptureIsGoneBeforeTheFutureIsReadyOrThePoolIdle) {
  expect_always([] {
    std::atomic<int> released = 0;
    const auto capturing = [&] {
      return [capture = on_release([&] {
                std::this_thread::yield();
                ++released;
              })] {};
    };
    thread_pool pool({.core_size = 1});
    future<void> done = pool.submit(capturing());
    done.wait();
    require(released == 1, "released before the future is ready");
    pool.execute(capturing());
    pool.wait_idle();
    require(released == 2, "released before wait_idle returns");
  });
}

TEST(Subtasks, OfEveryGenerationRunBeforeTheDestructorReturns) {
  for (const std::size_t core_size : {0, 2}) {
    expect_always([=] {
      std::atomic<int> ran = 0;
      std::function<void(int)> breed;
      {
        thread_pool pool({.core_size = core_size});
        breed = [&](int depth) {
          ++ran;
          for (int i = 0; depth > 1 && i < 2; ++i) pool.submit(breed, depth - 1);
        };
        pool.submit(breed, 3);
      }
      require(ran == 7, "the whole tree ran");
    });
  }
}

TEST(Subtasks, OutliveShutdownWithFinishSubtasks) {
  expect_always([] {
    thread_pool pool({.core_size = 2, .finish_subtasks = true});
    pool.submit([&] { return pool.shutdown(), pool.submit(nothing); }).get().get();
  });
}

TEST(Subtasks, AreThoseOfThePoolsOwnTasksAlone) {
  expect_always([] {
    gate busy;
    std::function<void()> is_refused;
    thread_pool pool({.core_size = 1,
                      .after_execute = [&](task_id, const std::exception_ptr&) { is_refused(); },
                      .finish_subtasks = true});
    is_refused = [&] { require(throws<rejected>([&] { pool.execute(nothing); }), "refused"); };
    pool.execute(busy.as_task());
    pool.shutdown();
    is_refused();
    thread_pool({.core_size = 1}).execute(is_refused);
    busy.open();
  });
}

TEST(Subtasks, AreRefusedAfterShutdownNow) {
  expect_always([] {
    gate closing;
    thread_pool pool({.core_size = 1,
                      .queue_capacity = 0,
                      .on_reject = reject_policy::block,
                      .on_shutdown = [&] { closing.open(); },
                      .finish_subtasks = true});
    future<bool> refused = pool.submit([&] {
      closing.pass();
      return throws<rejected>([&] { pool.execute(nothing); });
    });
    pool.shutdown();
    wait_until_quiet();
    require(refused.wait_for(0s) == std::future_status::timeout, "the subtask waits for room");
    pool.shutdown_now();
    require(refused.get(), "and is then refused");
  });
}

TEST(Subtasks, MeetThePolicyOfAFullPool) {
  expect_always([] {
    thread_pool pool({.core_size = 1,
                      .queue_capacity = 0,
                      .on_reject = reject_policy::caller_runs,
                      .finish_subtasks = true});
    pool.execute([&] {
      pool.shutdown();
      require(pool.execute(nothing).outcome == admission::ran_in_caller, "the caller ran it");
    });
  });
}

}  // namespace tidypool::test
