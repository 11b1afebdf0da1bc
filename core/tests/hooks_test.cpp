#include "gates.hpp"

namespace tidypool::test {

TEST(Hooks, RunInTheDocumentedOrder) {
  journal seen;
  thread_pool pool({.core_size = 1,
                    .on_thread_start = seen.adding("start"),
                    .on_thread_exit = seen.adding("exit"),
                    .before_execute = seen.adding("before"),
                    .after_execute = seen.adding("after"),
                    .on_error = seen.adding("error"),
                    .on_terminated = seen.adding("terminated")});
  pool.execute([&, capture = std::shared_ptr<void>(nullptr, seen.adding("destroyed"))] {
    seen.add("task");
    throw 1;
  });
  pool.shutdown();
  pool.await_termination();
  EXPECT_THAT(seen.lines(), ElementsAre("start", "before", "task", "after", "error", "destroyed",
                                        "exit", "terminated"));
}

TEST(Hooks, ASubmittedTasksExceptionGoesToAfterExecuteButNotToOnError) {
  journal seen;
  const auto after = [&](task_id, const std::exception_ptr& error) {
    seen.add(error ? "threw" : "returned");
  };
  thread_pool pool({.after_execute = after, .on_error = seen.adding("error")});
  EXPECT_THROW(pool.submit([] { throw 1; }).get(), int);
  EXPECT_THAT(seen.lines(), ElementsAre("threw"));
}

TEST(Hooks, TerminationWaitsForOnShutdown) {
  journal seen;
  thread_pool pool({.on_shutdown =
                        [&] {
                          EXPECT_THAT(pool.shutdown_now(), IsEmpty());
                          EXPECT_EQ(pool.state(), run_state::stop);
                          seen.add("shutdown");
                        },
                    .on_terminated =
                        [&] {
                          EXPECT_EQ(pool.state(), run_state::tidying);
                          EXPECT_THROW(pool.await_termination(), std::system_error);
                          seen.add("terminated");
                        }});
  pool.shutdown();
  pool.shutdown();
  EXPECT_THAT(seen.lines(), ElementsAre("shutdown", "terminated"));
}

TEST(Hooks, TheirExceptionsAreReportedAndChangeNothing) {
  struct failing_join {
    void join() {
      thread.join();
      throw 1;
    }
    std::thread thread;
  };
  std::atomic<int> errors = 0;
  const auto fail = [](auto&&...) { throw 1; };
  const auto make = [](std::function<void()> body) {
    return failing_join{std::thread(std::move(body))};
  };
  {
    thread_pool pool({.thread_factory = make,
                      .on_thread_start = fail,
                      .on_thread_exit = fail,
                      .before_execute = fail,
                      .after_execute = fail,
                      .on_error = [&](const std::exception_ptr&) { throw ++errors; },
                      .on_shutdown = fail,
                      .on_terminated = fail});
    EXPECT_EQ(pool.submit([] { return 1; }).get(), 1);
  }
  EXPECT_EQ(errors, 7);
}

TEST(Hooks, WithoutOnErrorALineGoesToStderr) {
  ::testing::internal::CaptureStderr();
  thread_pool().execute([] { throw std::runtime_error("disk full"); });
  thread_pool().execute([] { throw 1; });
  EXPECT_EQ(::testing::internal::GetCapturedStderr(),
            "tidypool: unhandled exception: disk full\n"
            "tidypool: unhandled exception that is not a std::exception\n");
}

}  // namespace tidypool::test
