// A hang fails whatever still ticks, and a slow body does not.

#include <atomic>
#include <condition_variable>

#include "proptests/scheduler/tests/expect.hpp"

namespace tidypool::scheduler {
namespace {

const check::settings brief{.step_limit = 100'000};

/// Two threads add one each, in two steps. The body waits for both by `pause`.
void await_lost_update(const program& pause) {
  std::mutex mutex;
  int sum = 0;
  const auto read = [&] { return holding(mutex, [&] { return sum; }); };
  const auto add = [&] {
    const int seen = read();
    holding(mutex, [&] { sum = seen + 1; });
  };
  const std::jthread first(add), second(add);
  while (read() != 2) pause();
}

TEST(Hang, BySpinningIsALivelock) {
  const auto body = [] { await_lost_update(std::this_thread::yield); };
  EXPECT_THAT(threads_that(stance::goes_round, expect_failure("livelock", body, brief)),
              ElementsAre(HasSubstr("thread A")));
}

TEST(Hang, ByPollingIsALivelock) {
  const auto body = [] { await_lost_update([] { std::this_thread::sleep_for(1ms); }); };
  expect_failure("livelock", body, brief);
}

std::jthread heartbeat() {
  return std::jthread([](const std::stop_token& stop) {
    while (!stop.stop_requested()) std::this_thread::sleep_for(1ms);
  });
}

TEST(Hang, OfACycleIsADeadlockBesideAHeartbeat) {
  const finding found = expect_failure("deadlock", [] {
    std::mutex left, right;
    const std::jthread ticks = heartbeat();
    const std::jthread other([&] { const std::lock_guard first(right), second(left); });
    const std::lock_guard first(left), second(right);
  });
  EXPECT_THAT(threads_that(stance::waits, found), Contains(HasSubstr("held by thread C")));
}

TEST(Hang, OfALostWakeUpIsALivelockBesideAHeartbeat) {
  const auto body = [] {
    std::mutex mutex;
    std::condition_variable changed;
    std::atomic<bool> ready = false;
    const std::jthread ticks = heartbeat();
    const std::jthread other([&] { ready = true, changed.notify_one(); });
    std::unique_lock held(mutex);
    changed.wait(held, [&] { return ready.load(); });
  };
  EXPECT_THAT(threads_that(stance::waits, expect_failure("livelock", body, brief)),
              Contains(HasSubstr("thread A")));
}

TEST(NoHang, IsAPollerBesideASleepOfADay) {
  expect_pass(
      [] {
        const std::jthread ticks = heartbeat();
        std::this_thread::sleep_for(24h);
      },
      {.schedules = 8});
}

TEST(NoHang, IsAThreadThatBusyOnesKeepFromALock) {
  const auto body = [] {
    std::mutex mutex;
    bool stop = false;
    on_threads(3, [&](unsigned name) {
      if (name == 0) holding(mutex, [&] { stop = true; });
      while (!holding(mutex, [&] { return std::this_thread::yield(), stop; })) {
      }
    });
  };
  expect_pass(body, brief);
  EXPECT_NE(
      check::explore(body, {.schedules = 200, .strategy = check::strategy::exhaustive}).verdict,
      check::verdict::fail);
}

TEST(NoHang, IsAScheduleThatIsOnlySlow) {
  const auto body = [] {
    if (check::choose(2) == 0) return;
    for (int step = 0; step < 100'000; ++step) use_own_mutex();
  };
  const result found = search_of(body, brief);
  EXPECT_EQ(found.why(), reason::step_limit) << found;
}

TEST(Exhaustive, LetsAThreadRunOnWithNoPreemption) {
  const auto body = [] {
    std::atomic<bool> started = false;
    const std::jthread helper([&] { started = true; });
    for (int step = 0; step < 500; ++step) use_own_mutex();
    require(started);
  };
  expect_failure("assertion", body, {.strategy = check::strategy::exhaustive, .preemptions = 0});
}

TEST(Pass, SaysThatAtomicsWereNotSeen) {
  EXPECT_THAT(
      search_of(use_own_mutex, {.strategy = check::strategy::exhaustive, .inline_atomics = false})
          .caveats,
      Contains(HasSubstr("Atomics were not seen")));
}

}  // namespace
}  // namespace tidypool::scheduler
