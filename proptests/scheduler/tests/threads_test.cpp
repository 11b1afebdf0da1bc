// A thread's life, its own variables, and its time.

#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <cfenv>
#include <condition_variable>
#include <future>
#include <mutex>
#include <thread>

#include "proptests/scheduler/runtime/engine.hpp"
#include "proptests/scheduler/runtime/real.hpp"
#include "proptests/scheduler/tests/expect.hpp"

namespace tidypool::scheduler {
namespace {

using std::chrono::steady_clock;

thread_local int initialised_local = 5;
thread_local int zeroed_local;

TEST(Thread, HasFreshLocalsInEverySchedule) {
  initialised_local = zeroed_local = 1;
  expect_pass([] {
    const auto use = [](int value) {
      thread_local std::string built = "new";
      require(initialised_local == 5 && zeroed_local == 0 && built == "new");
      initialised_local = zeroed_local = errno = value;
      built = "used";
      std::this_thread::yield();
      require(initialised_local == value && zeroed_local == value && errno == value);
    };
    const std::jthread other(use, 1);
    use(2);
  });
}

TEST(Thread, RunsItsDestructorsUnderControlAndBeforeAJoinReturns) {
  struct farewell {
    ~farewell() { say(); }
    program say;
  };
  pthread_key_t key;
  ASSERT_EQ(pthread_key_create(&key, [](void* say) { (*static_cast<program*>(say))(); }), 0);
  expect_pass([&] {
    std::mutex mutex;
    int count = 0;
    const program say = [&] {
      const std::lock_guard held(mutex);
      ++count;
    };
    std::thread other([&] {
      thread_local farewell mine{say};
      require(pthread_getspecific(key) == nullptr);
      pthread_setspecific(key, &say);
    });
    say();
    other.join();
    require(count == 3);
  });
  pthread_key_delete(key);
}

TEST(Thread, KeepsItsOwnIdentityExceptionAndRoundingMode) {
  expect_pass([] {
    std::thread::id seen;
    pid_t seen_id = 0;
    const auto handle = [](int value, int rounding) {
      std::fesetround(rounding);
      try {
        throw value;
      } catch (...) {
        std::this_thread::yield();
        try {
          throw;
        } catch (int caught) {
          require(caught == value && std::fegetround() == rounding);
        }
      }
    };
    require(std::fegetround() == FE_TONEAREST);
    std::thread other([&] {
      seen = std::this_thread::get_id();
      seen_id = gettid();
      handle(1, FE_UPWARD);
    });
    const std::thread::id given = other.get_id();
    handle(2, FE_DOWNWARD);
    other.join();
    require(seen == given && seen != std::this_thread::get_id() && seen_id != gettid());
  });
}

TEST(Thread, CanExitWithAResult) {
  expect_pass([] {
    int token = 0;
    pthread_t other;
    pthread_create(&other, nullptr, [](void* given) -> void* { pthread_exit(given); }, &token);
    void* result = nullptr;
    require(pthread_join(other, &result) == 0 && result == &token);
    require(pthread_join(other, nullptr) == EINVAL);
  });
}

TEST(Thread, ThatTwoJoinAtOnceIsACrash) {
  expect_failure("crash", [] {
    std::thread shared([] { std::this_thread::sleep_for(1s); });
    on_threads(2, [&](unsigned) {
      if (shared.joinable()) shared.join();
    });
  });
}

TEST(Thread, ADetachedOneRunsToItsEndAndMustHaveOne) {
  expect_failure("assertion", [] {
    std::thread([] {
      std::this_thread::sleep_for(1h);
      require(false);
    }).detach();
  });
  const finding found =
      expect_failure("deadlock", [] { std::thread([] { std::atomic<int>(0).wait(0); }).detach(); });
  EXPECT_THAT(found.advice, ElementsAre(advice::allow_background_threads));
}

TEST(Thread, CanBeOneOfHundreds) {
  const auto body = [] {
    std::atomic<int> count = 0;
    std::vector<std::jthread> threads(200);
    for (std::jthread& next : threads) next = std::jthread([&] { ++count; });
    threads.clear();
    require(count == 200);
  };
  EXPECT_TRUE(check::explore(body, {.schedules = 4}).passed());
}

int slow_static() {
  static const int value = (std::this_thread::sleep_for(1s), 7);
  return value;
}

TEST(Static, ThatSleepsSpoilsNeitherReplayNorExhaustion) {
  const auto race = [](bool must_win) {
    require(slow_static() == 7);
    std::atomic<bool> ran = false;
    const std::jthread other([&] { ran = true; });
    require(!must_win || !ran);
  };
  expect_failure("assertion", [&] { race(true); }, {.strategy = check::strategy::exhaustive});
  EXPECT_TRUE(search_of([&] { race(false); }, {.strategy = check::strategy::exhaustive}).exhausted);
}

TEST(Static, HoldsBackASecondThreadUntilItIsMade) {
  expect_pass([] {
    static const auto made = [] {
      static const int value = (std::this_thread::sleep_for(1s), 7);
      require(value == 7);
    };
    const std::jthread other(made);
    made();
  });
}

TEST(Static, WhoseConstructorThrowsIsTriedAgain) {
  const auto body = [] {
    int tries = 0;
    const auto make = [&] {
      static const int value = ++tries == 1 ? throw std::runtime_error("not yet") : tries;
      return value;
    };
    EXPECT_THROW(make(), std::runtime_error);
    EXPECT_EQ(make(), 2);
    EXPECT_EQ(make(), 2);
  };
  EXPECT_TRUE(check::explore(body, {.schedules = 1}).passed());
}

TEST(Static, WhoseConstructorSpinsLetsOthersRun) {
  expect_pass([] {
    static const bool made = [] {
      std::atomic<bool> started = false;
      const std::jthread helper([&] { started = true; });
      while (!started) std::this_thread::yield();
      return true;
    }();
    require(made);
  });
}

TEST(Time, ASleepTakesItsTimeAndNoneOfOurs) {
  expect_pass([] {
    const auto start = steady_clock::now();
    const std::time_t date = std::time(nullptr);
    std::this_thread::sleep_for(24h * 365);
    require(steady_clock::now() - start >= 24h * 365 && std::time(nullptr) > date);
  });
}

TEST(Time, ShortSleepsAddUp) {
  expect_pass([] {
    const auto start = steady_clock::now();
    for (int nap = 0; nap < 200; ++nap) std::this_thread::sleep_until(steady_clock::now() + 1ms);
    const auto took = steady_clock::now() - start;
    require(took >= 200ms && took < 250ms);
  });
}

TEST(Time, GoesOnFromAReadingBeforeTheSearch) {
  const auto earlier = steady_clock::now();
  const auto date = std::chrono::system_clock::now();
  expect_pass([&] {
    std::this_thread::sleep_for(1h);
    const auto passed = steady_clock::now() - earlier;
    require(passed >= 1h && passed < 2h);
    require(std::chrono::abs(std::chrono::system_clock::now() - date - passed) < 2s);
  });
}

TEST(Time, WithoutEarlyTimeoutsPassesOnlyWhenItMust) {
  const auto body = [] {
    require(std::async(std::launch::async, use_own_mutex).wait_for(1h) ==
            std::future_status::ready);
    std::atomic<unsigned> woken = 0;
    on_threads(3, [&](unsigned name) {
      std::this_thread::sleep_for(1s * (3 - name));
      require(woken++ == 2 - name);
      while (woken < 3) std::this_thread::yield();
    });
  };
  expect_pass(body, {.early_timeouts = false});
  expect_failure("assertion", body);
}

TEST(Time, ASleepOrdersNothing) {
  expect_failure("assertion", [] {
    std::atomic<bool> done = false;
    const std::jthread other([&] { done = true; });
    std::this_thread::sleep_for(1s);
    require(done);
  });
}

TEST(Time, AWaitUntilTheEndOfTimeNeverExpires) {
  expect_failure("deadlock", [] {
    std::mutex mutex;
    std::unique_lock held(mutex);
    std::condition_variable().wait_until(held, std::chrono::system_clock::time_point::max());
  });
}

TEST(Spinning, EndsUnderEveryStrategyWhateverItPolls) {
  const std::vector<program> pauses = {
      [] { std::this_thread::yield(); },
      [] { std::this_thread::sleep_for(1ms); },
      [] { static_cast<void>(steady_clock::now()); },
      use_own_mutex,
  };
  for (const auto strategy : {check::strategy::mixed, check::strategy::exhaustive}) {
    for (const program& pause : pauses) {
      const auto body = [&] {
        std::atomic<bool> done = false;
        const std::jthread other([&] {
          std::this_thread::sleep_for(5ms);
          done = true;
        });
        while (!done) pause();
      };
      const check::report report =
          check::explore(body, {.schedules = 60, .strategy = strategy, .preemptions = 0});
      EXPECT_TRUE(report.passed()) << report;
    }
  }
}

TEST(Spinning, CanRunOutOfTriesBeforeAnotherThreadMoves) {
  const auto try_often = [](const program& pause) {
    std::atomic<bool> done = false;
    const std::jthread other([&] { done = true; });
    for (int tries = 0; tries < 20 && !done; ++tries) pause();
    require(done);
  };
  expect_failure("assertion", [&] { try_often([] { std::this_thread::yield(); }); });
  expect_failure("assertion", [&] { try_often([] { std::this_thread::sleep_for(10ms); }); });
}

// Having polled a little, it looks like one more spinner, but it has yet to get its turn.
TEST(Spinning, LetsNoTimePassWhileItStarvesAThreadWithWork) {
  const auto body = [] {
    std::atomic<bool> done = false;
    on_threads(5, [&](unsigned name) {
      if (name == 0) return std::this_thread::sleep_for(10ms), require(done);
      for (int polls = 0; name == 1 ? polls < 20 : !done; ++polls) std::this_thread::yield();
      done = true;
    });
  };
  const result found = search_of(
      body, {.schedules = 300, .strategy = check::strategy::conflicts, .early_timeouts = false});
  EXPECT_TRUE(found.passed()) << found;
}

TEST(Computation, ThatKeepsAShortWaitFromEndingLeavesAFailureUndecided) {
  const auto why_after_a_sleep_of = [](std::chrono::milliseconds length) {
    const auto body = [=] {
      const volatile std::int64_t& noticed = engine::active->log().long_step;
      std::atomic<bool> woke = false;
      const std::jthread sleeper([&] { std::this_thread::sleep_for(length), woke = true; });
      std::this_thread::sleep_for(1ms);
      while (noticed == 0) {
      }
      std::this_thread::yield();
      require(woke);
    };
    return search_of(body, {.schedules = 1,
                            .patience = 1000s,
                            .shrink = false,
                            .early_timeouts = false,
                            .inline_atomics = false})
        .why();
  };
  if (sanitizer::present() || is_emulated()) GTEST_SKIP() << "it would take many times as long";
  EXPECT_EQ(why_after_a_sleep_of(5ms), reason::out_of_sight);
  EXPECT_EQ(why_after_a_sleep_of(1h), reason::none);
}

TEST(Spinning, OnTheClockTakesAFewSteps) {
  expect_pass([] {
    int reads = 0;
    for (const auto end = steady_clock::now() + 50us; steady_clock::now() < end;) ++reads;
    require(reads <= 2);
  });
}

}  // namespace
}  // namespace tidypool::scheduler
