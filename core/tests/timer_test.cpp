// What depends on the time is tested under the scheduler, in proptests/tests/layers.
#include <algorithm>
#include <random>
#include <tidypool/timer.hpp>

#include "gates.hpp"

namespace tidypool::test {
namespace {

TEST(Timer, OffersByDueTimeAndThenByArrivalWhateverIsCancelled) {
  gate timer_thread;
  thread_pool pool({.core_size = 1, .thread_factory = timer_thread.as_factory()});
  timer later(pool);
  later.after(0s, nothing);
  timer_thread.await_arrivals(1);

  std::mt19937 random(1);
  const auto now = std::chrono::steady_clock::now();
  std::vector<std::pair<int, int>> ran;
  std::vector<future<void>> futures;
  for (int arrival = 0; arrival < 2000; ++arrival) {
    const int due = static_cast<int>(random() % 100);
    futures.push_back(
        later.at(now + due * 1ns, [&, due, arrival] { ran.emplace_back(due, arrival); }));
  }
  std::shuffle(futures.begin(), futures.end(), random);
  for (int i = 0; i < 1800; ++i) EXPECT_TRUE(futures[i].cancel());
  EXPECT_EQ(later.pending(), 200);
  timer_thread.open();
  for (const future<void>& each : futures) each.wait();
  EXPECT_EQ(ran.size(), 200);
  EXPECT_TRUE(std::is_sorted(ran.begin(), ran.end()));
}

TEST(Timer, AHugeDelayIsNeverAndHoldsUpNoOther) {
  thread_pool pool;
  std::optional<timer> later(std::in_place, pool);
  future<void> never[] = {later->after(std::chrono::hours::max(), nothing),
                          later->after(std::chrono::years(280), nothing),
                          later->at(std::chrono::steady_clock::time_point::max(), nothing),
                          later->every(std::chrono::duration<double>(1e300), nothing)};
  EXPECT_EQ(*later->after(1ms, [] { return std::make_unique<int>(7); }).get(), 7);
  later->after(std::chrono::hours::min(), nothing).get();
  EXPECT_EQ(later->pending(), 4);
  later.reset();
  for (future<void>& each : never) EXPECT_THROW(each.get(), cancelled);
}

TEST(Timer, RefusesAnEmptyTaskAndAPeriodOfNothing) {
  thread_pool pool;
  timer later(pool);
  EXPECT_THROW(later.after(1s, std::function<void()>()), std::invalid_argument);
  EXPECT_THROW(later.with_delay(1s, task()), std::invalid_argument);
  EXPECT_THROW(later.every(0s, nothing), std::invalid_argument);
  EXPECT_EQ(later.pending(), 0);
}

TEST(Timer, AWorkerThatCannotStartIsReportedAndOnlyDelays) {
  std::atomic<bool> failing = true;
  thread_pool pool({.thread_factory = unreliable_factory(failing),
                    .on_error = [&](const std::exception_ptr&) { failing = false; }});
  timer later(pool);
  EXPECT_EQ(later.after(0s, [] { return 7; }).get(), 7);
}

TEST(Timer, TheDefaultMessageSaysThatASeriesHasEnded) {
  ::testing::internal::CaptureStderr();
  {
    thread_pool pool;
    timer later(pool);
    later.every(1ms, [] { throw std::range_error("disk full"); }).wait();
  }
  EXPECT_EQ(::testing::internal::GetCapturedStderr(),
            "tidypool: unhandled exception: disk full (this ends the timer's series: it will not "
            "run again)\n");
}

TEST(Timer, ASeriesMayDestroyItsTimer) {
  thread_pool pool;
  gate made;
  auto later = std::make_unique<timer>(pool);
  int runs = 0;
  future<void> series = later->with_delay(0s, [&] {
    made.pass();
    if (++runs == 100) later.reset();
  });
  made.open();
  EXPECT_THROW(series.get(), cancelled);
  EXPECT_EQ(runs, 100);
}

}  // namespace
}  // namespace tidypool::test
