// Faults in how a pool treats its users' code.
#include <array>
#include <tidypool/detail/layer.hpp>

#include "schedules.hpp"

namespace tidypool::test {

TEST(UnderTheLock, EveryHookAndDestructorMayCallThePool) {
  expect_always([] {
    thread_pool* self = nullptr;
    const auto call = [&](auto&&...) { static_cast<void>(self->stats()); };
    const auto calling_on_release = [&] { return [capture = on_release(call)] {}; };
    const auto make = [&](std::function<void()> body) {
      call();
      return std::thread(std::move(body));
    };
    gate busy;
    thread_pool pool({.core_size = 1,
                      .queue_capacity = 2,
                      .on_reject = reject_policy::discard_oldest,
                      .thread_factory = make,
                      .on_thread_start = call,
                      .on_thread_exit = call,
                      .before_execute = call,
                      .after_execute = call,
                      .on_error = call,
                      .on_discard = call,
                      .on_shutdown = call,
                      .on_terminated = call});
    self = &pool;
    pool.execute([&] {
      busy.pass();
      throw on_release(call);
    });
    pool.remove(pool.execute(calling_on_release()).id);
    pool.submit(calling_on_release()).cancel();
    for (int i = 0; i < 2; ++i) pool.execute(calling_on_release());
    pool.submit([&] { return on_release(call); });  // Evicts a task; nobody takes its result.
    busy.open();
    pool.shutdown();
    pool.execute(calling_on_release());
  });
}

TEST(UnderTheLock, WorkersGoOnWhileTheCallerRunsATask) {
  expect_always([] {
    gate busy;
    thread_pool pool(
        {.core_size = 1, .queue_capacity = 1, .on_reject = reject_policy::caller_runs});
    pool.execute(busy.as_task());
    future<void> queued = pool.submit(nothing);
    const receipt last = pool.execute([&] {
      busy.open();
      queued.get();
      pool.submit(nothing).get();
    });
    require(last.outcome == admission::ran_in_caller);
  });
}

TEST(Exceptions, OfAnyTypeAreReportedOnceAndCostNoWorker) {
  expect_always(
      [] {
        std::array<std::atomic<int>, 7> reports{};
        const auto throwing = [](int which) { return [which](auto&&...) { throw int{which}; }; };
        const auto count_and_throw = [&](const std::exception_ptr& error) {
          try {
            std::rethrow_exception(error);
          } catch (const int which) {
            ++reports.at(which);
            throw;
          }
        };
        thread_pool pool({.core_size = 1,
                          .on_thread_start = throwing(0),
                          .on_thread_exit = throwing(1),
                          .before_execute = throwing(2),
                          .after_execute = throwing(3),
                          .on_error = count_and_throw,
                          .on_shutdown = throwing(4),
                          .on_terminated = throwing(5)});
        pool.execute(throwing(6));
        pool.wait_idle();
        require(pool.stats().workers == 1, "the worker lives");
        pool.shutdown();
        pool.await_termination();
        for (const auto& count : reports) require(count == 1, "each error is reported once");
      },
      100);
}

TEST(Exceptions, OneThatNobodyReadsIsReportedUntilThePoolIsGone) {
  expect_always([] {
    std::atomic<int> reports = 0;
    const auto fail = [] { throw 1; };
    future<void> survivor;
    // It keeps the pool's state, as a layer's call on another thread would for a moment.
    std::shared_ptr<detail::pool> lingering;
    {
      thread_pool pool({.core_size = 1, .on_error = [&](const std::exception_ptr&) { ++reports; }});
      pool.submit(fail);
      pool.submit(fail).wait();
      require(throws<int>([&] { pool.submit(fail).get(); }) && reports == 2, "the two unread");
      survivor = pool.submit(fail);
      lingering = detail::layer::state_of(survivor).whereabouts().first;
    }
    survivor = {};
    require(reports == 2, "what the hook uses may be gone with the pool");
  });
}

TEST(Exceptions, TheDestructorWaitsForAReportFromOutside) {
  expect_always([] {
    std::atomic<bool> is_gone = false;
    std::jthread dropper;
    {
      thread_pool pool({.core_size = 1, .on_error = [&](const std::exception_ptr&) {
                          std::this_thread::yield();
                          require(!is_gone, "no hook outlives the destructor");
                        }});
      future<void> failed = pool.submit([] { throw 1; });
      failed.wait();
      dropper = std::jthread([unread = std::move(failed)] {});
    }
    is_gone = true;
  });
}

TEST(AwkwardCallables, Work) {
  struct account {
    int& deposit(std::unique_ptr<int> amount) { return balance += *amount; }
    int balance = 0;
  };
  struct alignas(256) bulky {
    std::array<char, 100'000> bytes{};
    bool operator()() const { return reinterpret_cast<std::uintptr_t>(this) % 256 == 0; }
  };
  account mine;
  thread_pool pool({.core_size = 1});
  EXPECT_EQ(&pool.submit(&account::deposit, &mine, std::make_unique<int>(5)).get(), &mine.balance);
  EXPECT_EQ(pool.submit(&account::balance, std::cref(mine)).get(), 5);
  auto give_away = [owned = std::make_unique<int>(7)]() mutable { return std::move(owned); };
  EXPECT_EQ(*pool.submit(std::move(give_away)).get(), 7);
  EXPECT_TRUE(pool.submit(bulky()).get());
  std::packaged_task<bool()> packaged(bulky{});
  std::future<bool> aligned = packaged.get_future();
  pool.execute(std::move(packaged));
  EXPECT_TRUE(aligned.get());
}

TEST(AwkwardCallables, AnEmptyOneIsRefusedAtSubmit) {
  thread_pool pool({.core_size = 1});
  EXPECT_THROW(pool.execute(std::function<void()>()), std::invalid_argument);
  EXPECT_THROW(pool.try_execute(std::function<void()>()), std::invalid_argument);
  EXPECT_THROW(pool.submit(std::function<int(int)>(), 1), std::invalid_argument);
  EXPECT_THROW(pool.execute(static_cast<void (*)()>(nullptr)), std::invalid_argument);
  EXPECT_THROW(pool.submit(task()), std::invalid_argument);
  EXPECT_EQ(pool.stats().accepted, 0);
}

}  // namespace tidypool::test
