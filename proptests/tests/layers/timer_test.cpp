#include <tidypool/timer.hpp>

#include "race.hpp"

namespace tidypool::test {
namespace {

using std::chrono::steady_clock;

// One task or one series, which may be cancelled at any moment. A series throws in its second run.
class timed_job {
 public:
  timed_job(timer& later, const bool& is_timer_gone) {
    task work = fate_.watching([this, &is_timer_gone, start = steady_clock::now()] {
      require(steady_clock::now() - start >= delay_, "no task starts early");
      std::this_thread::yield();
      require(!is_timer_gone, "no task outlasts its timer");
      if (is_series_ ? fate_.runs == 2 : one_in(3)) fate_.fail();
    });
    result_ = !is_series_ ? later.after(delay_, std::move(work))
              : one_in(2) ? later.every(delay_, std::move(work))
                          : later.with_delay(delay_, std::move(work));
  }

  void cancel() { was_cancelled_ = result_.cancel(); }
  void drop_future() { result_ = {}; }

  void await_its_turn() {
    if (delay_ == timeout::max() || was_cancelled_) return;
    result_.wait();
    require(fate_.runs == (is_series_ ? 2 : 1), "a full queue or a failed start only delays it");
  }

  void require_ended_if_never_due() const {
    require(delay_ != timeout::max() || is_ready(result_), "a shutdown cancels at once");
  }

  void judge() {
    require(fate_.is_released, "every task is destroyed");
    require(fate_.runs <= (is_series_ ? 2 : 1), "an exception ends a series");
    if (result_.valid()) {
      require(is_ready(result_), "every future ends");
      const bool is_cancelled = throws<cancelled>([&] { catches_failure([&] { result_.get(); }); });
      require(is_cancelled == (is_series_ ? !fate_.threw : fate_.runs == 0),
              "it says how it ended");
      require(is_cancelled || !was_cancelled_ || is_series_, "a cancel that succeeds is final");
    }
    if (is_series_) fate_.catches = 0;  // Its exception goes to on_error whoever reads it.
    fate_.require_heard();
  }

 private:
  const bool is_series_ = one_in(2);
  const timeout delay_ = one_of<timeout>({1ms, 2ms, is_series_ ? 1ms : 0ms, for_ever});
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

TEST(TimerRace, AFullPoolOnlyDelaysATaskAndASeriesSkipsTheTicks) {
  expect_punctually([] {
    held_pool host(
        {.queue_capacity = 0, .on_reject = static_cast<reject_policy>(check::choose(5))});
    timer later(host.pool);
    const auto start = steady_clock::now();
    std::vector<std::int64_t> starts;
    const auto work = [&] { starts.push_back(seconds_since(start)); };
    future<void> withdrawn = later.after(1s, work);
    later.after(2s, work);
    later.every(10s, work);
    std::this_thread::sleep_for(35s);
    require(withdrawn.cancel() && host.pool.stats().queued == 0, "they wait outside the queue");
    host.busy.open();
    std::this_thread::sleep_for(10s);
    host.pool.wait_idle();
    require(starts == std::vector<std::int64_t>{35, 35, 40}, "each comes when there is room");
  });
}

TEST(TimerRace, APoolThatMayGrowAgainTakesWhatIsDue) {
  expect_punctually([] {
    held_pool host({.queue_capacity = 0});
    timer later(host.pool);
    const future<void> due = later.after(0s, nothing);
    wait_until_quiet();
    host.pool.set_max_size(2);
    due.wait();
  });
}

TEST(TimerRace, ACancelFreesTheSlotOfATaskThatIsDue) {
  expect_punctually([] {
    held_pool host({.queue_capacity = 1});
    timer later(host.pool);
    future<void> first = later.after(0s, nothing);
    future<void> second = later.after(0s, nothing);
    wait_until_quiet();
    require(first.cancel() && host.pool.stats().queued == 1, "the next one takes its place");
    require(second.cancel() && host.pool.stats().queued == 0, "no ticket is left");
  });
}

TEST(TimerRace, ShutdownSparesOnlyASingleTaskThatIsQueued) {
  expect_punctually([] {
    held_pool host({.queue_capacity = 2});
    timer later(host.pool);
    future<void> queued = later.after(1s, nothing);
    const future<void> others[] = {later.every(2s, nothing), later.after(3s, nothing),
                                   later.after(1h, nothing)};
    std::this_thread::sleep_for(5s);
    host.pool.shutdown();
    for (const future<void>& each : others) require(is_ready(each), "it is cancelled at once");
    require(is_ready(later.after(1h, nothing)) && later.pending() == 0, "and so is a later one");
    host.busy.open();
    queued.get();
  });
}

TEST(TimerRace, ATaskOrOnErrorMayOwnItsTimer) {
  expect_always([] {
    std::atomic<bool> failing = one_in(2);
    std::shared_ptr<timer> later;
    gate scheduled;
    thread_pool pool(
        {.thread_factory = unreliable_factory(failing),
         .on_error = [&](const std::exception_ptr&) { scheduled.pass(), later.reset(); }});
    later = std::make_shared<timer>(pool);
    const future<void> result = later->after(0s, [owner = failing ? nullptr : later] {});
    if (!failing) later.reset();
    scheduled.open();
    result.wait();
  });
}

TEST(TimerRace, EveryProgramKeepsThePromises) {
  expect_of_every_program([] {
    std::deque<timed_job> jobs;
    bool is_timer_gone = false;
    std::optional<timer> later;
    closing_pool host(true);
    later.emplace(host.pool);
    for (std::size_t left = 1 + check::choose(3); left > 0; --left) {
      jobs.emplace_back(*later, is_timer_gone);
    }
    std::jthread canceller([&] {
      std::this_thread::sleep_for(check::choose(3) * 1ms);
      if (one_in(2)) jobs.at(check::choose(jobs.size())).cancel();
    });
    std::this_thread::sleep_for(check::choose(5) * 1ms);
    const std::size_t plan = check::choose(4);
    if (plan > 0) canceller.join();
    if (plan == 1 && host.stays_open()) std::ranges::for_each(jobs, &timed_job::await_its_turn);
    if (plan == 2) {
      host.drain();
      jobs.emplace_back(*later, is_timer_gone);
      std::ranges::for_each(jobs, &timed_job::require_ended_if_never_due);
    }
    if (plan == 3) jobs.front().drop_future();
    later.reset();
    is_timer_gone = true;
    if (plan == 0) canceller.join();
    host.drain();
    std::ranges::for_each(jobs, &timed_job::judge);
  });
}

}  // namespace
}  // namespace tidypool::test
