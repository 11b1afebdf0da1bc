// A sanitizer's finding on a chosen schedule is a failure with a token.

#include <unistd.h>

#include <atomic>
#include <csignal>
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
  const finding found = expect_failure("crash", body, {.strategy = check::strategy::exhaustive});
  EXPECT_THAT(found.what, HasSubstr("ThreadSanitizer: data race"));
  EXPECT_GT(found.origin.schedule, 1);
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

struct own_pipe {
  own_pipe() { require(pipe(ends) == 0); }
  void put(const char* byte = "x") const { require(write(ends[1], byte, 1) == 1); }
  void take(char* byte) const { require(read(ends[0], byte, 1) == 1); }
  int ends[2] = {};
};

/// The other thread has done its part long before.
void expect_report(const std::function<void(const own_pipe&, char&)>& first,
                   const std::function<void(const own_pipe&, char&)>& second) {
  const auto body = [&] {
    const own_pipe link;
    char byte = 0;
    link.put();
    const std::jthread other([&] { first(link, byte); });
    std::this_thread::sleep_for(1s);
    second(link, byte);
  };
  expect_failure("crash", body, {.schedules = 1, .shrink = false, .early_timeouts = false});
}

TEST(ThreadSanitizer, SeesTheBuffersAndTheDescriptorsOfHookedCalls) {
  const auto writes = [](const own_pipe&, char& byte) { byte = 1; };
  expect_report([](const own_pipe& link, char& byte) { link.take(&byte); }, writes);
  expect_report([](const own_pipe& link, char& byte) { link.put(&byte); }, writes);
  expect_report([](const own_pipe& link, char&) { link.put(); },
                [](const own_pipe& link, char&) { close(link.ends[1]); });
}

TEST(ThreadSanitizer, SeesAReadingOfTheClockBeingStored) {
  const auto body = [] {
    timespec latest{};
    on_threads(2, [&](unsigned) { clock_gettime(CLOCK_MONOTONIC, &latest); });
  };
  expect_failure("crash", body, {.schedules = 1, .shrink = false});
}

void take_and_then_write(const own_pipe& link, char& byte) {
  char signal = 0;
  link.take(&signal);
  byte = 2;
}

TEST(ThreadSanitizer, IsOrderedByAPipeButNotByAnother) {
  expect_pass([] {
    const own_pipe link;
    char byte = 0;
    const std::jthread sender([&] { byte = 1, link.put(); });
    take_and_then_write(link, byte);
  });
  expect_report([](const own_pipe&, char& byte) { byte = 1, own_pipe().put(); },
                take_and_then_write);
}

TEST(ThreadSanitizer, BlamesNoSignalHandlerForWhatAHookDoes) {
  expect_pass([] {
    static const own_pipe link;
    std::signal(SIGUSR1, [](int) { link.put(); });
    std::raise(SIGUSR1);
    char byte = 0;
    link.take(&byte);
  });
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
  const finding found = expect_failure("crash", body, {.strategy = check::strategy::exhaustive});
  EXPECT_THAT(found.what, HasSubstr("heap-use-after-free"));
  EXPECT_GT(found.origin.schedule, 1);
}

#endif

}  // namespace
}  // namespace tidypool::scheduler
