#include "gates.hpp"

namespace tidypool::test {

TEST(Shutdown, RunsTheQueueAndInterruptsNothing) {
  gate held;
  thread_pool pool({.core_size = 1});
  auto running = pool.submit([&] { return held.pass(), this_task::is_interrupted(); });
  auto queued = pool.submit(this_task::is_interrupted);
  pool.shutdown();
  EXPECT_THAT([&] { pool.execute(nothing); }, ThrowsMessage<rejected>(HasSubstr("shut down")));
  EXPECT_FALSE(pool.await_termination(1ms));
  EXPECT_FALSE(pool.wait_idle(-1s));
  EXPECT_EQ(pool.state(), run_state::shutdown);
  held.open();
  EXPECT_TRUE(pool.await_termination(std::chrono::hours::max()));
  EXPECT_FALSE(running.get());
  EXPECT_FALSE(queued.get());
}

TEST(Shutdown, NowHandsBackTheQueueInOrderAndInterrupts) {
  thread_pool pool({.core_size = 1});
  auto running = pool.submit([] { this_task::sleep_for(1h); });
  const task_id first = pool.execute(nothing).id;
  const task_id second = pool.execute(nothing).id;
  const std::vector<task> handed_back = pool.shutdown_now();
  ASSERT_EQ(handed_back.size(), 2);
  EXPECT_EQ(handed_back[0].id(), first);
  EXPECT_EQ(handed_back[1].id(), second);
  EXPECT_THROW(running.get(), interrupted);
  pool.await_termination();
  EXPECT_THAT(pool.shutdown_now(), IsEmpty());
  EXPECT_EQ(pool.state(), run_state::terminated);
}

TEST(Shutdown, WithinStopsOnlyWhatOutlastsTheGrace) {
  thread_pool quick({.core_size = 1});
  for (int i = 0; i < 5; ++i) quick.execute(nothing);
  EXPECT_THAT(quick.shutdown_within(1h), IsEmpty());

  thread_pool slow({.core_size = 1});
  slow.submit([] { this_task::sleep_for(1h); });
  slow.execute(nothing);
  EXPECT_EQ(slow.shutdown_within(1ms).size(), 1);
}

TEST(Shutdown, AWorkerCannotWaitForItsOwnPool) {
  thread_pool pool({.core_size = 1});
  const auto deadlock = ::testing::Throws<std::system_error>(::testing::Property(
      &std::system_error::code, std::make_error_code(std::errc::resource_deadlock_would_occur)));
  pool.execute([&] {
    EXPECT_THAT([&] { pool.await_termination(); }, deadlock);
    EXPECT_THAT([&] { pool.wait_idle(0s); }, deadlock);
    EXPECT_THAT([&] { pool.shutdown_within(0s); }, deadlock);
    thread_pool().wait_idle();
  });
  pool.wait_idle();
  EXPECT_EQ(pool.state(), run_state::running);
}

TEST(Shutdown, APoolDroppedByItsOwnTaskDrainsAndFreesItself) {
  gate held;
  journal seen;
  std::promise<void> freed;
  std::shared_ptr<void> witness(nullptr, [&](void*) { freed.set_value(); });
  auto pool = std::make_shared<thread_pool>(
      options{.core_size = 1, .on_terminated = [witness = std::move(witness)] {}});
  pool->execute([&held, pool] { held.pass(); });
  pool->execute([&] { seen.add("queued task"); });
  pool.reset();
  held.open();
  freed.get_future().wait();
  EXPECT_THAT(seen.lines(), ElementsAre("queued task"));
}

}  // namespace tidypool::test
