#include <tidypool/timer.hpp>

#include "race.hpp"

namespace tidypool::test {
namespace {

using std::chrono::steady_clock;

// One task or one series, which may be cancelled at any moment. A series throws in its second run.
class timed_job {
 public:
  explicit timed_job(timer& later) {
    const timeout delay = one_of<timeout>({1ms, 2ms, is_series_ ? 1ms : 0ms, for_ever});
    task work = fate_.watching([this, delay, start = steady_clock::now()] {
      require(steady_clock::now() - start >= delay, "no task starts early");
      if (fate_.runs == 2) throw planted_error();
    });
    result_ = !is_series_ ? later.after(delay, std::move(work))
              : one_in(2) ? later.every(delay, std::move(work))
                          : later.with_delay(delay, std::move(work));
  }

  void cancel() { was_cancelled_ = result_.cancel(); }

  // Says whether it failed.
  bool judge() {
    require(is_ready(result_), "every future ends");
    require(fate_.is_released, "every task is destroyed");
    bool is_cancelled = false;
    const bool failed =
        throws<planted_error>([&] { is_cancelled = throws<cancelled>([&] { result_.get(); }); });
    if (is_series_) {
      require(fate_.runs <= 2, "an exception ends a series");
      require(fate_.runs == 2 ? failed : is_cancelled, "a series' future says how it ended");
    } else {
      require(fate_.runs == (is_cancelled ? 0 : 1), "a task runs once, or is cancelled");
      require(is_cancelled || !was_cancelled_, "a cancel that succeeds is final");
    }
    return failed;
  }

 private:
  const bool is_series_ = one_in(2);
  outcome fate_;
  future<void> result_;
  bool was_cancelled_ = false;
};

std::int64_t seconds_since(steady_clock::time_point start) {
  return std::chrono::round<std::chrono::seconds>(steady_clock::now() - start).count();
}

TEST(TimerRace, EachFiresAtItsTimeAndIsPendingUntilThen) {
  expect_punctually([] {
    thread_pool pool({.core_size = 1});
    timer later(pool);
    const auto start = steady_clock::now();
    later.after(for_ever, nothing);
    wait_until_quiet();
    std::vector<future<void>> results;
    for (int i = 0; i < 8; ++i) {
      const std::int64_t due = one_of({1, 2, 3, 4, 5, 6});
      results.push_back(later.at(start + due * 1s, [start, due] {
        require(seconds_since(start) == due, "it fires on time");
      }));
    }
    require(results.at(check::choose(8)).cancel() && later.pending() == 8,
            "a cancel counts at once");
    for (const future<void>& each : results) each.wait();
    require(later.pending() == 1, "what has fired is not pending");
  });
}

TEST(TimerRace, TheFewThatOutlastManyCancelsFireOnTime) {
  expect_punctually([] {
    thread_pool pool({.core_size = 1});
    timer later(pool);
    const auto start = steady_clock::now();
    std::vector<future<void>> results;
    const std::size_t stride = 1 + check::choose(70);
    for (std::size_t i = 0; i < 70; ++i) {
      const auto due = static_cast<std::int64_t>(1 + i * stride % 71);
      results.push_back(later.at(start + due * 1s, [start, due] {
        require(seconds_since(start) == due, "it fires on time");
      }));
    }
    for (std::size_t i = 0; i < 64; ++i) require(results[i].cancel(), "it had not started");
    for (std::size_t i = 64; i < 70; ++i) results[i].get();
  });
}

TEST(TimerRace, ASeriesSkipsTheTicksThatItMissedOrKeepsItsGap) {
  expect_punctually([] {
    thread_pool pool({.core_size = 2, .on_error = [](const std::exception_ptr&) {}});
    timer later(pool);
    std::vector<std::int64_t> starts;
    const auto work = [&, start = steady_clock::now()] {
      starts.push_back(seconds_since(start));
      if (starts.size() == 4) throw planted_error();
      this_task::sleep_for(starts.size() == 2 ? 25s : 1s);
    };
    const bool is_fixed_rate = one_in(2);
    (is_fixed_rate ? later.every(10s, work) : later.with_delay(10s, work)).wait();
    using seconds = std::vector<std::int64_t>;
    require(starts == (is_fixed_rate ? seconds{10, 20, 50, 60} : seconds{10, 21, 56, 67}), "times");
  });
}

TEST(TimerRace, CancelReleasesAWaitingTaskAtOnceAndLetsARunEnd) {
  expect_punctually([] {
    thread_pool pool({.core_size = 1});
    timer later(pool);
    outcome waiting, running;
    require(later.after(1h, waiting.watching(nothing)).cancel() && waiting.is_released, "at once");
    gate in_run;
    future<void> series = later.every(1s, running.watching(in_run.as_task()));
    in_run.await_arrivals(1);
    require(series.cancel() && !is_ready(series), "the future waits for the run");
    in_run.open();
    const auto start = steady_clock::now();
    require(throws<cancelled>([&] { series.get(); }) && seconds_since(start) == 0,
            "it is the last");
    require(running.runs == 1 && running.is_released && later.pending() == 0, "nothing is left");
  });
}

TEST(TimerRace, ASeriesCanBeInterrupted) {
  expect_punctually([] {
    thread_pool pool({.core_size = 1, .on_error = [](const std::exception_ptr&) {}});
    timer later(pool);
    future<void> series = later.every(1s, [] { this_task::sleep_for(for_ever); });
    std::this_thread::sleep_for(2s);
    require(series.interrupt() && throws<interrupted>([&] { series.get(); }), "that ends it");
  });
}

TEST(TimerRace, AFullPoolStallsNoTimerAndATimerNoShutdown) {
  expect_punctually([] {
    held_pool host({.queue_capacity = 0,
                    .on_reject = one_of({reject_policy::block, reject_policy::caller_runs})});
    timer later(host.pool);
    const future<void> distant = later.after(1h, nothing);
    require(throws<cancelled>([&] { later.after(1s, nothing).get(); }), "a refusal cancels");
    host.busy.open();
    later.after(1s, nothing).get();
    host.pool.shutdown();
    require(host.pool.await_termination(1s) && later.pending() == 1, "the pool ends first");
  });
}

TEST(TimerRace, ARefusedTaskMayOwnItsTimer) {
  expect_always([] {
    thread_pool pool;
    pool.shutdown();
    auto later = std::make_shared<timer>(pool);
    const future<void> result = later->after(0s, [later] {});
    later.reset();
    result.wait();
  });
}

TEST(TimerRace, EveryProgramKeepsThePromises) {
  expect_of_every_program([] {
    closing_pool host(true);
    std::deque<timed_job> jobs;
    std::jthread canceller;
    {
      timer later(host.pool);
      for (std::size_t left = 1 + check::choose(3); left > 0; --left) jobs.emplace_back(later);
      canceller = std::jthread([&] {
        std::this_thread::sleep_for(check::choose(3) * 1ms);
        if (one_in(2)) jobs.at(check::choose(jobs.size())).cancel();
      });
      std::this_thread::sleep_for(check::choose(5) * 1ms);
    }
    canceller.join();
    host.drain();
    require(host.errors == std::ranges::count_if(jobs, &timed_job::judge), "on_error gets each");
  });
}

}  // namespace
}  // namespace tidypool::test
