#ifndef _WIN32
#include <unistd.h>

#include <tidypool/poll.hpp>
#endif

#include "gates.hpp"

namespace tidypool::test {

// Interrupts `wait` both before it begins and while it may be under way.
void expect_interruptible(const std::function<void()>& wait) {
  thread_pool pool({.core_size = 1});
  for (const bool early : {true, false}) {
    gate entered;
    if (!early) entered.open();
    auto flag_after = pool.submit([&] {
      entered.pass();
      EXPECT_THROW(wait(), interrupted);
      return this_task::is_interrupted();
    });
    entered.await_arrivals(1);
    EXPECT_EQ(flag_after.wait_for(1ms), std::future_status::timeout);
    EXPECT_TRUE(flag_after.interrupt());
    entered.open();
    EXPECT_FALSE(flag_after.get());
  }
}

TEST(Interrupt, EndsASleep) {
  expect_interruptible([] { this_task::sleep_for(std::chrono::hours::max()); });
}

TEST(Interrupt, EndsAConditionWaitWithTheLockHeld) {
  std::mutex mutex;
  std::condition_variable_any changed;
  expect_interruptible([&] {
    const std::lock_guard guard(mutex);
    this_task::wait(changed, mutex, [] { return false; });
  });
}

TEST(Interrupt, EndsAWaitForAFuture) {
  gate held;
  thread_pool other;
  auto never = other.submit(held.as_task());
  expect_interruptible([&] { never.get(); });
  held.open();
}

TEST(Interrupt, BelongsToOneTask) {
  thread_pool pool({.core_size = 1});
  pool.execute(this_task::interrupt);
  pool.execute([] {
    EXPECT_FALSE(this_task::is_interrupted());
    this_task::interrupt();
    EXPECT_FALSE(this_task::stop_token().stop_requested());
    EXPECT_TRUE(this_task::clear_interrupt());
    EXPECT_FALSE(this_task::clear_interrupt());
  });
}

TEST(Interrupt, StopsTheTokenOfThatTaskAloneAndOutsideTheLock) {
  gate asked_early;
  gate asks_late;
  thread_pool pool({.core_size = 1});
  run_state seen = run_state::terminated;
  auto first = pool.submit([&] {
    const std::stop_callback callback(this_task::stop_token(), [&] { seen = pool.state(); });
    asked_early.pass();
  });
  auto second = pool.submit([] { return this_task::stop_token().stop_requested(); });
  auto third = pool.submit([&] {
    asks_late.pass();
    return this_task::clear_interrupt() && this_task::stop_token().stop_requested();
  });
  asked_early.await_arrivals(1);
  first.interrupt();
  EXPECT_EQ(seen, run_state::running);
  asked_early.open();
  EXPECT_FALSE(second.get());
  asks_late.await_arrivals(1);
  pool.shutdown_now();
  asks_late.open();
  EXPECT_TRUE(third.get());
}

TEST(Interrupt, DoesNotExistOutsideATask) {
  this_task::interrupt();
  EXPECT_FALSE(this_task::is_interrupted());
  EXPECT_FALSE(this_task::stop_token().stop_possible());
  this_task::sleep_for(1us);

  std::mutex mutex;
  std::condition_variable_any changed;
  bool done = false;
  thread_pool pool;
  std::unique_lock guard(mutex);
  pool.execute([&] {
    const std::lock_guard inner(mutex);
    done = true;
    changed.notify_one();
  });
  this_task::wait(changed, guard, [&] { return done; });
  EXPECT_TRUE(done);
}

#ifndef _WIN32
TEST(Interrupt, EndsAPollAndLeavesTheFlagSet) {
  int ends[2];
  ASSERT_EQ(pipe(ends), 0);
  std::array<pollfd, 2> watched{{{ends[0], POLLIN, 0}, {ends[1], POLLOUT, 0}}};
  const auto unreadable = std::span(watched).first(1);
  EXPECT_EQ(this_task::poll(unreadable, -1s), 0);

  gate polled;
  polled.open();
  thread_pool pool;
  auto flag_after = pool.submit([&] {
    EXPECT_EQ(this_task::poll(watched, 1h), 1);
    EXPECT_EQ(watched[1].revents, POLLOUT);
    EXPECT_EQ(this_task::poll(unreadable, 1ms), 0);
    polled.pass();
    EXPECT_EQ(this_task::poll(unreadable, std::chrono::hours::max()), 0);
    EXPECT_EQ(this_task::poll(watched, 1h), 0);
    return this_task::is_interrupted();
  });
  polled.await_arrivals(1);
  EXPECT_EQ(flag_after.wait_for(1ms), std::future_status::timeout);
  flag_after.interrupt();
  EXPECT_TRUE(flag_after.get());
  close(ends[0]);
  close(ends[1]);
}
#endif

}  // namespace tidypool::test
