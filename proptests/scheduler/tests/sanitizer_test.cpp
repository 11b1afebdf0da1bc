// A sanitizer's finding on a chosen schedule is a failure with a token.

#include <atomic>
#include <memory>
#include <thread>
#include <tidypool/thread_pool.hpp>

#include "proptests/scheduler/tests/expect.hpp"

namespace tidypool::scheduler {
namespace {

#ifdef TIDYPOOL_SANITIZER_thread

/// The task and its submitter write the same word. Only if the task overtakes the submitter does
/// the second write happen, and then nothing but the scheduler's hand-over stands between the two.
void plant_race_in_task(bool wait_for_task) {
  int word = 0;
  std::atomic<bool> overtaken = false;
  thread_pool pool({.core_size = 1});
  pool.prestart_all();
  future<void> done = pool.submit([&] {
    word = 1;
    overtaken.store(true, std::memory_order_relaxed);
    std::this_thread::yield();
  });
  if (wait_for_task) done.wait();
  if (overtaken.load(std::memory_order_relaxed)) word = 2;
  pool.wait_idle();
  require(word != 0);
}

TEST(ThreadSanitizer, FindsAPlantedRaceInATaskAndReplaysIt) {
  const auto body = [] { plant_race_in_task(false); };
  const check::report found =
      expect_failure("crash", body, {.strategy = check::strategy::exhaustive});
  EXPECT_THAT(found.text, HasSubstr("ThreadSanitizer: data race"));
  EXPECT_GT(found.schedules, 1);
}

TEST(ThreadSanitizer, IsSilentOnceTheTaskIsWaitedFor) {
  expect_pass([] { plant_race_in_task(true); });
}

TEST(ThreadSanitizer, LearnsNoOrderFromUnrelatedLocksSleepsOrBookkeeping) {
  const auto body = [] {
    int word = 0;
    const auto fidget = [&] {
      use_own_mutex();
      std::this_thread::sleep_for(1s);
      const bookkeeping unseen(&word);
    };
    on_threads(2, [&](unsigned) {
      fidget();
      ++word;
      fidget();
    });
  };
  expect_failure("crash", body, {.schedules = 1, .shrink = false});
}

#else

TEST(AddressSanitizer, FindsAUseAfterFreeInOneScheduleAndReplaysIt) {
  const auto body = [] {
    auto word = std::make_unique<int>(0);
    thread_pool pool({.core_size = 1});
    pool.execute([borrowed = word.get()] { *borrowed = 1; });
    std::this_thread::sleep_for(1s);
    word.reset();
  };
  const check::report found =
      expect_failure("crash", body, {.strategy = check::strategy::exhaustive});
  EXPECT_THAT(found.text, HasSubstr("heap-use-after-free"));
  EXPECT_GT(found.schedules, 1);
}

#endif

}  // namespace
}  // namespace tidypool::scheduler
