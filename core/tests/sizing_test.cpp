#include "gates.hpp"

namespace tidypool::test {

TEST(Options, BadOnesAreNamedAndChangeNothing) {
  const auto names = [](auto field) {
    return ThrowsMessage<std::invalid_argument>(HasSubstr(field));
  };
  EXPECT_THAT([] { thread_pool({.core_size = 0, .max_size = 0}); }, names("max_size"));
  EXPECT_THAT([] { thread_pool({.core_size = 3, .max_size = 2}); }, names("core_size"));
  EXPECT_THAT([] { thread_pool({.keep_alive = -1ms}); }, names("keep_alive"));
  EXPECT_THAT([] { thread_pool({.on_reject = std::function<void(task)>()}); }, names("on_reject"));

  thread_pool pool({.core_size = 2, .max_size = 2});
  EXPECT_THAT([&] { pool.set_core_size(3); }, names("core_size"));
  EXPECT_THAT([&] { pool.set_max_size(1); }, names("max_size"));
  EXPECT_THAT([&] { pool.resize(5, 4); }, names("core_size"));
  EXPECT_THAT([&] { pool.set_keep_alive(-1s); }, names("keep_alive"));
  EXPECT_EQ(pool.prestart_all(), 2);
  EXPECT_FALSE(pool.prestart_one());
}

TEST(Options, ASizeThatIsNotGivenFollowsTheOther) {
  const std::size_t cores = options().core_size;
  thread_pool narrow({.max_size = 1});
  EXPECT_EQ(narrow.prestart_all(), 1);
  EXPECT_THROW(narrow.set_core_size(2), std::invalid_argument);
  narrow.set_max_size(cores + 1);
  EXPECT_EQ(narrow.prestart_all(), cores - 1);

  thread_pool widened({.core_size = 2});
  EXPECT_THROW(widened.set_max_size(1), std::invalid_argument);
  widened.set_core_size(4);
  EXPECT_EQ(widened.prestart_all(), 4);
  widened.set_core_size(2);
  await([&] { return widened.stats().workers == 2; });

  EXPECT_THROW(thread_pool({.core_size = cores, .max_size = cores - 1}), std::invalid_argument);
}

TEST(Sizing, RaisingTheCoreStartsAWorkerForEachQueuedTask) {
  gate held;
  thread_pool pool({.core_size = 1});
  for (int i = 0; i < 3; ++i) pool.execute(held.as_task());
  pool.resize(8, 8);
  EXPECT_EQ(pool.stats().workers, 3);
  held.await_arrivals(3);
  pool.resize(1, 1);
  held.open();
  await([&] { return pool.stats().workers == 1; });
}

TEST(Sizing, ANewKeepAliveAppliesToWaitingWorkers) {
  thread_pool pool({.core_size = 3, .keep_alive = std::chrono::hours::max()});
  pool.prestart_all();
  pool.set_core_size(1);
  EXPECT_EQ(pool.stats().workers, 3);
  pool.set_keep_alive(1ms);
  await([&] { return pool.stats().workers == 1; });
  pool.set_core_timeout(true);
  await([&] { return pool.stats().workers == 0; });
  EXPECT_EQ(pool.submit([] { return 1; }).get(), 1);
}

TEST(Sizing, PrestartAllEndsEvenIfWorkersRetireAtOnce) {
  thread_pool pool({.core_size = 4, .keep_alive = 0s, .core_timeout = true});
  EXPECT_EQ(pool.prestart_all(), 4);
  pool.shutdown();
  EXPECT_EQ(pool.prestart_all(), 0);
}

TEST(Starting, AFailureGoesToWhoeverAskedForTheThread) {
  std::atomic<bool> failing = true;
  journal errors;
  gate held;
  thread_pool pool({.core_size = 1,
                    .thread_factory = unreliable_factory(failing),
                    .on_error = errors.adding("error")});
  EXPECT_THROW(pool.submit(nothing), no_thread);
  EXPECT_THROW(pool.prestart_one(), no_thread);
  EXPECT_EQ(pool.stats().accepted, 0);
  failing = false;
  pool.execute(held.as_task());
  pool.execute(nothing);
  failing = true;
  pool.resize(2, 2);
  EXPECT_THAT(errors.lines(), ElementsAre("error"));

  auto behind_a_live_worker = pool.submit([] { return 1; });
  EXPECT_EQ(pool.queued_ids().back(), behind_a_live_worker.id());
  held.open();
  EXPECT_EQ(behind_a_live_worker.get(), 1);
}

TEST(Starting, ShutdownNeverTakesBackAReservation) {
  gate making;
  thread_pool pool({.core_size = 1, .thread_factory = making.as_factory()});
  const std::jthread first([&] { EXPECT_TRUE(pool.submit(this_task::is_interrupted).get()); });
  making.await_arrivals(1);
  std::thread second([&] { EXPECT_THROW(pool.execute(nothing), rejected); });
  EXPECT_THAT(pool.shutdown_now(), IsEmpty());
  second.join();
  EXPECT_EQ(pool.state(), run_state::stop);
  making.open();
  pool.await_termination();
}

TEST(Starting, AWorkerMayComeAndGoBeforeItsFactoryReturns) {
  struct finished {
    void join() { ++*joins; }
    int* joins;
  };
  int joins = 0;
  const auto run_to_the_end = [&](std::function<void()> body) {
    std::thread(std::move(body)).join();
    return finished{&joins};
  };
  thread_pool({.core_size = 0, .keep_alive = 0s, .thread_factory = run_to_the_end})
      .execute(nothing);
  EXPECT_EQ(joins, 1);
}

TEST(Starting, TheFactoryCannotWaitForItsOwnStart) {
  thread_pool pool({.core_size = 1, .thread_factory = [&pool](std::function<void()> body) {
                      EXPECT_THROW(pool.execute(nothing), std::system_error);
                      EXPECT_THROW(pool.wait_idle(), std::system_error);
                      return std::jthread(std::move(body));
                    }});
  pool.submit(nothing).get();
}

#ifdef __linux__
TEST(Starting, ThreadsAreNamed) {
  const auto name_in = [](const char* name) {
    std::array<char, 16> seen{};
    thread_pool({.name = name}).execute([&] {
      pthread_getname_np(pthread_self(), seen.data(), seen.size());
    });
    return std::string(seen.data());
  };
  EXPECT_EQ(name_in("io"), "io-1");
  EXPECT_EQ(name_in("longer than the kernel allows"), "longer than t-1");
}
#endif

}  // namespace tidypool::test
