// Each primitive works when it is used well, and shows the fault when it is not.

#include <pthread.h>
#include <semaphore.h>

#include <atomic>
#include <barrier>
#include <condition_variable>
#include <future>
#include <latch>
#include <mutex>
#include <semaphore>
#include <shared_mutex>
#include <thread>

#include "proptests/scheduler/tests/expect.hpp"

namespace tidypool::scheduler {
namespace {

/// Two threads each add one in two steps, between `lock` and `unlock`.
void add_twice(const program& lock, const program& unlock) {
  int sum = 0;
  const auto add = [&] {
    lock();
    const int seen = sum;
    std::this_thread::yield();
    sum = seen + 1;
    unlock();
  };
  std::thread other(add);
  add();
  other.join();
  require(sum == 2, "an update was lost");
}

template <class Mutex>
void add_twice_under() {
  Mutex mutex;
  add_twice([&] { mutex.lock(); }, [&] { mutex.unlock(); });
}

TEST(Mutex, EveryKindExcludes) {
  expect_pass(add_twice_under<std::mutex>);
  expect_pass(add_twice_under<std::timed_mutex>);
  expect_pass(add_twice_under<std::recursive_mutex>);
  expect_pass(add_twice_under<std::shared_mutex>);
  expect_pass([] {
    pthread_spinlock_t spin;
    pthread_spin_init(&spin, PTHREAD_PROCESS_PRIVATE);
    add_twice([&] { pthread_spin_lock(&spin); }, [&] { pthread_spin_unlock(&spin); });
  });
}

TEST(Mutex, OnlyARecursiveOneMayBeLockedTwice) {
  expect_pass([] {
    std::recursive_mutex mutex;
    add_twice(
        [&] {
          mutex.lock();
          require(mutex.try_lock());
          mutex.unlock();
        },
        [&] { mutex.unlock(); });
  });
  const finding found = expect_failure("deadlock", [] {
    std::mutex mutex;
    mutex.lock();
    mutex.lock();
  });
  EXPECT_THAT(threads_that(stance::waits, found),
              ElementsAre("thread A waits for mutex, held by itself"));
}

TEST(Mutex, ATryOrATimedLockCanFindItHeld) {
  const auto race = [](const std::function<bool(std::timed_mutex&)>& attempt) {
    expect_failure("assertion", [&] {
      std::timed_mutex mutex;
      const std::jthread other([&] { const std::lock_guard held(mutex); });
      require(attempt(mutex));
      mutex.unlock();
    });
  };
  race([](auto& mutex) { return mutex.try_lock(); });
  race([](auto& mutex) { return mutex.try_lock_for(1h); });
}

TEST(Mutex, ReadersShareItAndKeepAWriterOut) {
  expect_pass([] {
    std::shared_timed_mutex mutex;
    const std::shared_lock reading(mutex);
    std::thread([&] {
      require(!mutex.try_lock() && !mutex.try_lock_for(1s));
      const std::shared_lock too(mutex);
    }).join();
  });
}

TEST(Mutex, ANewOneIsFreeWhateverWasAtItsAddress) {
  expect_pass([] {
    std::optional<std::mutex> slot;
    slot.emplace().lock();
    require(slot.emplace().try_lock());
  });
}

struct signal_box {
  std::mutex mutex;
  std::condition_variable changed;
  std::atomic<bool> ready = false;

  void raise() {
    const std::lock_guard held(mutex);
    ready = true;
    changed.notify_one();
  }
  void await() {
    std::unique_lock held(mutex);
    changed.wait(held, [this] { return ready.load(); });
  }
};

TEST(Condition, AWaitWithAPredicateEnds) {
  expect_pass([] {
    signal_box box;
    const std::jthread other([&] { box.raise(); });
    box.await();
  });
}

TEST(Condition, ANotificationWithoutTheMutexIsLostAndNoSpuriousWakeUpSavesIt) {
  expect_failure("deadlock", [] {
    signal_box box;
    const std::jthread other([&] {
      box.ready = true;
      box.changed.notify_one();
    });
    box.await();
  });
}

TEST(Condition, AWaitCanEndSpuriously) {
  const finding found = expect_failure("assertion", [] {
    signal_box box;
    std::unique_lock held(box.mutex);
    const std::jthread other([&] { box.raise(); });
    box.changed.wait(held);
    require(box.ready);
  });
  EXPECT_THAT(steps_of(found, step_kind::cause), Contains(HasSubstr("wakes spuriously")));
}

TEST(Condition, ATimedWaitCanExpireFirstAndThenItsTimeHasPassed) {
  const auto wait = [](bool must_succeed) {
    signal_box box;
    const std::jthread other([&] { box.raise(); });
    std::unique_lock held(box.mutex);
    const auto start = std::chrono::system_clock::now();
    const bool ready = box.changed.wait_for(held, 24h, [&] { return box.ready.load(); });
    require(ready || (!must_succeed && std::chrono::system_clock::now() - start >= 24h));
  };
  expect_pass([&] { wait(false); });
  expect_failure("assertion", [&] { wait(true); });
}

TEST(Condition, AnyWaiterMayBeTheOneThatWakes) {
  const result found = search_of(
      [] {
        signal_box box;
        int first = 0;
        const auto wait_as = [&](int name) {
          box.await();
          if (first == 0) first = name;
          box.raise();
        };
        std::thread one(wait_as, 1);
        wait_until_quiet();
        std::thread two(wait_as, 2);
        wait_until_quiet();
        box.raise();
        one.join();
        two.join();
        mark(static_cast<unsigned>(first));
      },
      {.strategy = check::strategy::exhaustive, .preemptions = 0});
  EXPECT_EQ(found.marks, 1 | 2) << found;
}

TEST(Condition, NotifyingADestroyedOneIsACrash) {
  const finding found = expect_failure("crash", [] {
    std::mutex mutex;
    pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
    bool done = false;
    const std::jthread other([&] {
      holding(mutex, [&] { done = true; });
      pthread_cond_signal(&changed);
    });
    const std::lock_guard held(mutex);
    while (!done) pthread_cond_wait(&changed, mutex.native_handle());
    pthread_cond_destroy(&changed);
  });
  // ThreadSanitizer sees the race between the two first.
  EXPECT_THAT(found.what,
              HasSubstr(sanitizer::watches_threads() ? "data race" : "after its destruction"));
}

TEST(Condition, AStopRequestEndsAWait) {
  expect_pass([] {
    std::mutex mutex;
    std::condition_variable_any never_notified;
    const std::jthread waiter([&](const std::stop_token& stop) {
      std::unique_lock held(mutex);
      require(!never_notified.wait(held, stop, [] { return false; }));
    });
  });
}

TEST(Future, DeliversAValueOrAnException) {
  expect_pass([] {
    auto value = std::async(std::launch::async, [] { return 7; });
    std::promise<void> broken;
    const std::shared_future<void> outcome = broken.get_future();
    const std::jthread other([dropped = std::move(broken)] {});
    outcome.wait();
    require(value.get() == 7);
  });
}

TEST(Future, CanTimeOutAndCanWaitForEver) {
  expect_failure("assertion", [] {
    require(std::async(std::launch::async, [] {}).wait_for(1h) == std::future_status::ready);
  });
  expect_failure("deadlock", [] {
    std::promise<int> never_kept;
    never_kept.get_future().wait();
  });
}

TEST(Futex, CarriesLatchesBarriersSemaphoresAndAtomicWaits) {
  expect_pass([] {
    std::latch started(2);
    std::barrier<> halfway(2);
    std::binary_semaphore handed(0);
    std::atomic<int> word = 0;
    int gift = 0;
    const std::jthread other([&] {
      started.arrive_and_wait();
      gift = 1;
      handed.release();
      halfway.arrive_and_wait();
      word = 1;
      word.notify_one();
    });
    started.arrive_and_wait();
    handed.acquire();
    require(gift == 1 && !handed.try_acquire_for(1s));
    halfway.arrive_and_wait();
    word.wait(0);
  });
  expect_failure("deadlock", [] { std::latch(2).arrive_and_wait(); });
}

TEST(Posix, ASemaphoreCounts) {
  const auto add_with = [](unsigned permits) {
    sem_t semaphore;
    sem_init(&semaphore, 0, permits);
    add_twice([&] { sem_wait(&semaphore); }, [&] { sem_post(&semaphore); });
  };
  expect_pass([&] { add_with(1); });
  expect_failure("deadlock", [&] { add_with(0); });
}

TEST(Posix, ABarrierSeparatesRounds) {
  expect_pass([] {
    pthread_barrier_t barrier;
    pthread_barrier_init(&barrier, nullptr, 2);
    int rounds[2] = {};
    std::atomic<int> leaders = 0;
    const auto meet = [&] { leaders += pthread_barrier_wait(&barrier) != 0 ? 1 : 0; };
    const auto take_part = [&](int self) {
      for (int round = 1; round <= 2; ++round) {
        rounds[self] = round;
        meet();
        require(rounds[1 - self] == round);
        meet();
      }
    };
    std::thread other(take_part, 1);
    take_part(0);
    other.join();
    require(leaders == 4);
  });
}

TEST(Once, RunsOnceAndHoldsTheOthersBack) {
  expect_pass([] {
    std::once_flag flag;
    int runs = 0;
    const auto call = [&] {
      std::call_once(flag, [&] {
        std::this_thread::yield();
        ++runs;
      });
      require(runs == 1);
    };
    const std::jthread other(call);
    call();
  });
}

}  // namespace
}  // namespace tidypool::scheduler
