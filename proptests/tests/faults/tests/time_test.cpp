// Faults with time. The scheduler's clock is virtual, so these are exact and take none.
#include <limits>

#include "schedules.hpp"

namespace tidypool::test {
namespace {

// Fails if a thread spins, or would wake by itself within the hour.
void require_an_hour_of_silence() {
  wait_until_quiet();
  scheduler::on_quiet([](bool deadlock) {
    require(deadlock || scheduler::time_to_pass() > 59min, "no thread polls");
  });
  std::this_thread::sleep_for(1h);
  scheduler::on_quiet(nullptr);
}

// Calls the check with each of the waits that take a limit, none of which can succeed yet.
void for_each_wait(thread_pool& pool, const future<void>& unfinished, const auto& check_wait) {
  check_wait([&](timeout limit) { return pool.wait_idle(limit); });
  check_wait([&](timeout limit) { return pool.await_termination(limit); });
  check_wait(
      [&](timeout limit) { return unfinished.wait_for(limit) == std::future_status::ready; });
}

}  // namespace

TEST(Timeouts, AHugeOneIsForEver) {
  const std::chrono::duration<double> infinite(std::numeric_limits<double>::infinity());
  for (const timeout huge : {timeout(for_ever), timeout(infinite), timeout(timeout::max() - 1s)}) {
    expect_always(
        [huge] {
          gate busy;
          thread_pool pool({.core_size = 2, .keep_alive = huge, .core_timeout = true});
          const future<void> unfinished = pool.submit(busy.as_task());
          pool.prestart_one();
          std::vector<std::jthread> waiters;
          for_each_wait(pool, unfinished, [&](auto wait) {
            waiters.emplace_back([=] { require(wait(huge), "the wait did not time out"); });
          });
          require_an_hour_of_silence();
          require(pool.stats().workers == 2, "the idle worker stayed");
          busy.open();
          pool.shutdown();
        },
        50);
  }
}

TEST(Timeouts, ANegativeOneIsAtOnceAndAFractionIsAsGiven) {
  expect_always(
      [] {
        gate busy;
        thread_pool pool({.core_size = 1});
        const future<void> unfinished = pool.submit(busy.as_task());
        for_each_wait(pool, unfinished, [](auto wait) {
          const auto start = std::chrono::steady_clock::now();
          require(!wait(-1s) && !wait(std::chrono::hours::min()) && !wait(-0.5s));
          require(!wait(0.5h));
          const auto waited = std::chrono::steady_clock::now() - start;
          require(waited >= 30min && waited < 31min, "the four waits took half an hour");
        });
        busy.open();
      },
      50);
}

TEST(IdleCost, SixtyFourIdleWorkersNeverWake) {
  expect_always(
      [] {
        thread_pool pool({.core_size = 64});
        pool.prestart_all();
        pool.submit(nothing).get();
        require_an_hour_of_silence();
      },
      10);
}

}  // namespace tidypool::test
