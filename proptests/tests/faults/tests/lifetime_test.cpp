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

TEST(ShutdownHang, SubtasksAreRefusedWhileThePoolIsDestroyed) {
  expect_always([] {
    std::atomic<int> refused = 0;
    std::function<void()> breed;
    gate closing;
    {
      thread_pool pool({.core_size = 2, .on_shutdown = [&] { closing.open(); }});
      breed = [&, generation = std::make_shared<std::atomic<int>>()] {
        if (++*generation > 2) closing.pass();
        require(*generation <= 4, "no task is accepted after the shutdown");
        refused += throws<rejected>([&] { pool.execute(breed); });
      };
      pool.execute(breed);
    }
    require(refused == 1, "the line of subtasks ended in a refusal");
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

}  // namespace tidypool::test
