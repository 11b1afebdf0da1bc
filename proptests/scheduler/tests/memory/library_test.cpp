// Plain data that passes through the standard library raises no false alarm.

#include <barrier>
#include <future>
#include <iostream>
#include <latch>
#include <memory>
#include <semaphore>
#include <shared_mutex>
#include <sstream>
#include <stop_token>
#include <tidypool/thread_pool.hpp>

#include "proptests/scheduler/tests/expect.hpp"

namespace tidypool::scheduler {
namespace {

std::string long_text() { return "longer than fits inside a string, by far"; }

std::uint64_t sample_size() { return is_emulated() ? 12 : 2'000; }

void expect_no_alarm(const program& body) {
  const check::report found = check::explore(body, {.schedules = sample_size()});
  EXPECT_TRUE(found.passed()) << found;
}

TEST(NoFalseAlarm, ThroughSharedAndWeakPointers) {
  expect_no_alarm([] {
    auto owned = std::make_shared<std::string>(long_text());
    const std::jthread reader([copy = owned] { require(*copy == long_text()); });
    const std::jthread watcher([weak = std::weak_ptr(owned)] {
      if (const auto alive = weak.lock()) require(alive->size() == 40);
    });
    owned.reset();
  });
}

#ifdef __cpp_lib_atomic_shared_ptr
TEST(NoFalseAlarm, ThroughAnAtomicSharedPointer) {
  expect_no_alarm([] {
    std::atomic<std::shared_ptr<std::string>> latest = std::make_shared<std::string>(long_text());
    const std::jthread reader([&] { require(*latest.load() == long_text()); });
    const std::jthread replacer([&] {
      auto seen = latest.load();
      latest.compare_exchange_strong(seen, std::make_shared<std::string>(*seen));
    });
    latest = std::make_shared<std::string>(long_text());
  });
}
#endif

TEST(NoFalseAlarm, ThroughFutures) {
  expect_no_alarm([] {
    std::promise<std::string> promise;
    const std::shared_future<std::string> text = promise.get_future();
    std::atomic<int> count = 0;
    auto size = std::async(std::launch::async, [text] { return text.get().size(); });
    const std::jthread setter([&] {
      count.store(1, std::memory_order_relaxed);
      promise.set_value(long_text());
    });
    require(text.get() == long_text() && count.load(std::memory_order_relaxed) == 1);
    require(size.get() == 40);
  });
}

struct parcel {
  std::string text = long_text();
};

TEST(NoFalseAlarm, ThroughAnExceptionInAFuture) {
  expect_no_alarm([] {
    std::packaged_task<void()> task([] { throw parcel(); });
    std::future<void> done = task.get_future();
    const std::jthread runner(std::move(task));
    try {
      done.get();
    } catch (const parcel& caught) {
      require(caught.text == long_text());
    }
  });
}

TEST(NoFalseAlarm, ThroughCallOnceAndLocalStatics) {
  expect_no_alarm([] {
    std::once_flag once;
    std::string text;
    on_threads(3, [&](unsigned) {
      static const std::string local = long_text();
      require(local == long_text());
      std::call_once(once, [&] { text = local; });
      require(text == local);
    });
  });
}

TEST(NoFalseAlarm, ThroughLatchesAndBarriers) {
  expect_no_alarm([] {
    std::latch ready(3);
    int parts[3] = {}, sum = 0;
    std::barrier round(3, [&]() noexcept { sum += parts[0] + parts[1] + parts[2]; });
    on_threads(3, [&](unsigned number) {
      parts[number] = 1;
      ready.arrive_and_wait();
      require(parts[(number + 1) % 3] == 1);
      round.arrive_and_wait();
      parts[number] = sum;
      round.arrive_and_wait();
      require(sum == 12);
    });
  });
}

TEST(NoFalseAlarm, ThroughSemaphoresAndAtomicWaits) {
  expect_no_alarm([] {
    std::binary_semaphore turn(1);
    std::counting_semaphore<> items(0);
    std::atomic<bool> done = false;
    int count = 0, item = 0;
    on_threads(3, [&](unsigned number) {
      turn.acquire(), ++count, turn.release();
      if (number == 0) item = 1, items.release();
      if (number == 1)
        items.acquire(), ++item, done.store(true, std::memory_order_release), done.notify_one();
      if (number == 2) done.wait(false, std::memory_order_acquire), require(item == 2);
    });
  });
}

TEST(NoFalseAlarm, ThroughStopTokens) {
  expect_no_alarm([] {
    int reason = 0, called = 0;
    std::mutex mutex;
    std::condition_variable_any wake;
    std::jthread worker([&](const std::stop_token& stop) {
      {
        const std::stop_callback callback(stop,
                                          [&] { called = stop.stop_requested() ? reason : 0; });
        std::unique_lock held(mutex);
        wake.wait(held, stop, [] { return false; });
      }
      require(reason == 7 && called <= 7);
    });
    reason = 7;
  });
}

TEST(NoFalseAlarm, ThroughStringsStreamsAndASharedMutex) {
  expect_no_alarm([] {
    std::shared_mutex mutex;
    std::string log;
    on_threads(3, [&](unsigned number) {
      std::ostringstream own;
      own << long_text() << number << 1.5 << std::flush;
      std::cout << own.str() << '\n';
      holding<std::unique_lock<std::shared_mutex>>(mutex, [&] { log += own.str(); });
      holding<std::shared_lock<std::shared_mutex>>(mutex, [&] { require(!log.empty()); });
    });
  });
}

TEST(NoFalseAlarm, ThroughThePool) {
  expect_no_alarm([] {
    thread_pool pool({.core_size = 2});
    std::string text;
    std::atomic<int> count = 0;
    auto first = pool.submit(
        [&] { return count.fetch_add(1, std::memory_order_relaxed), text = long_text(); });
    require(first.get() == text && count.load(std::memory_order_relaxed) == 1);
    (void)pool.submit([copy = text] { return copy; });
    try {
      pool.submit([]() -> int { throw parcel(); }).get();
    } catch (const parcel& caught) {
      require(caught.text == text);
    }
  });
}

struct pool_subject {
  explicit pool_subject(std::size_t workers) : pool({.core_size = workers}) {}
  bool submit(std::function<void()> task) {
    return pool.try_execute(std::move(task)).outcome == admission::accepted;
  }
  thread_pool pool;
};

TEST(NoFalseAlarm, InTheChecksOfAnExecutor) {
  const check::report found = check::executor<pool_subject>({.schedules = sample_size()});
  EXPECT_TRUE(found.passed()) << found;
}

}  // namespace
}  // namespace tidypool::scheduler
