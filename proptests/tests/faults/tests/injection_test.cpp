// One representative run, with each of its allocations and thread starts failed in turn.
#include <array>
#include <tidypool/coroutine.hpp>
#include <tidypool/priority.hpp>
#include <tidypool/task_group.hpp>
#include <tidypool/timer.hpp>

#include "core/tests/detached.hpp"
#include "heap.hpp"
#include "schedules.hpp"

namespace tidypool::test {
namespace {

struct no_thread_left : std::bad_alloc {};

class injected_run {
 public:
  enum failing { allocation, thread_start };

  // Returns false if the run was over before the failure was due.
  bool survives(failing what, int successes) {
    what_ = what;
    options chosen = chosen_options();
    if (what == allocation) heap::fail_after(successes);
    if (what == thread_start) starts_left_ = successes;
    call([&] { pool_.emplace(std::move(chosen)); });
    if (pool_) use_the_pool();
    const bool injected = !failure_is_pending();
    heap::cancel_failure();
    if (pool_) check_the_end();
    return injected;
  }

 private:
  struct fate {
    bool is_owed = false;
    std::atomic<int> runs = 0;
  };

  options chosen_options() {
    const auto make = [this](std::function<void()> body) {
      if (starts_left_-- == 0) throw no_thread_left();
      return std::thread(std::move(body));
    };
    return {.core_size = 2,
            .max_size = 3,
            .queue_capacity = 3,
            .thread_factory = make,
            .on_error = [this](const std::exception_ptr&) { ++errors_; },
            .on_discard = [this](task unrun) { discarded_.at(discards_++) = std::move(unrun); }};
  }

  void use_the_pool() {
    const auto execute = [&](auto body) { pool_->execute(body); };
    const auto execute_large = [&](auto body) {
      pool_->execute([body, ballast = std::array<char, 100>()] {
        body();
        return ballast.size();
      });
    };
    const auto submit = [&](auto body) { pool_->submit(body); };

    offer(execute);  // Starts the first worker.
    offer(submit);   // Starts one whose task can be queued if it fails.
    call([&] { pool_->set_core_size(3); });
    call([&] { pool_->prestart_all(); });
    for (int i = 0; i < 3; ++i) offer(execute_large);
    call([&] { pool_->set_max_size(4); });
    for (int i = 0; i < 3; ++i) offer(submit);  // Fill the queue, grow the pool, and are rejected.
    call([&] { pool_->resize(6, 6); });
    call([&] { static_cast<void>(pool_->queued_ids()); });
    handed_back_ = pool_->shutdown_now();  // What it cannot hand back, it discards.
  }

  // A failure during the call has to reach its caller or on_error.
  void call(const auto& step) {
    const bool was_pending = failure_is_pending();
    errors_ = 0;
    errors_ += throws<std::bad_alloc>(step);
    require(errors_ == (was_pending && !failure_is_pending()), "a failure is reported once");
  }

  // A submit whose thread failed may also succeed, by queueing the task.
  void offer(const auto& submit) {
    fate& mine = fates_.at(offered_++);
    const auto body = [this, &mine] {
      busy_.pass();
      ++mine.runs;
    };
    const bool failed =
        throws<std::bad_alloc>([&] { mine.is_owed = !throws<rejected>([&] { submit(body); }); });
    require(!failed || !failure_is_pending(), "only the injected failure is reported");
  }

  void check_the_end() {
    busy_.open();
    for (const task& each : handed_back_) each();
    for (std::size_t i = 0; i < discards_; ++i) discarded_[i]();
    require(pool_->stats().discarded == discards_, "each discard is counted");
    pool_->await_termination();
    std::uint64_t owed = 0;
    for (const fate& each : fates_) {
      require(each.runs == each.is_owed, "a task ran once if it was accepted, and else never");
      owed += each.is_owed;
    }
    require(pool_->stats().accepted == owed, "a failed submit is not counted");
  }

  bool failure_is_pending() const {
    return what_ == allocation ? heap::failure_is_pending() : starts_left_ >= 0;
  }

  failing what_ = allocation;
  int starts_left_ = -1;
  int errors_ = 0;
  gate busy_;
  std::array<fate, 8> fates_;
  std::size_t offered_ = 0;
  std::vector<task> handed_back_;
  std::array<task, 8> discarded_;
  std::size_t discards_ = 0;
  std::optional<thread_pool> pool_;
};

void fail_each_in_turn(injected_run::failing what, int at_least) {
  int failures = 0;
  while (injected_run().survives(what, failures)) ++failures;
  require(failures >= at_least, "the run reached what it is meant to fail");
}

detached count_resumption(const future<void>& awaited, std::atomic<int>& ran) {
  try {
    co_await awaited;
  } catch (const std::exception&) {  // There may be no memory for a `cancelled`.
    ++ran;
  }
}

// The first start fails too, so the allocations of a second try are reached.
// Returns false if the run was over before the failure was due.
bool layers_survive(int successes) {
  std::atomic<int> starts = 0;
  const auto make = [&](std::function<void()> body) {
    if (++starts == 1) throw no_thread_left();
    return std::thread(std::move(body));
  };
  std::atomic<int> ran = 0;
  int owed = 0;
  const auto count = [&] { ++ran; };
  const auto offer = [&](const auto& call) { owed += !throws<std::bad_alloc>(call); };
  thread_pool pool({.core_size = 1, .thread_factory = make, .on_error = [](const auto&) {}});
  timer later(pool);
  task_group group(pool);
  prioritized ranked(pool);
  future<void> distant = later.after(for_ever, nothing);
  offer([&] { count_resumption(distant, ran); });

  heap::fail_after(successes);
  if (check::choose(2) == 0) offer([&] { later.after(0s, count).get(); });
  distant.cancel();
  pool.wait_idle();
  offer([&] { group.run(count); });
  offer([&] { ranked.submit(0, count); });
  pool.wait_idle();
  const bool injected = !heap::failure_is_pending();
  heap::cancel_failure();
  require(ran == owed, "what a layer has accepted runs, and nothing else does");
  return injected;
}

}  // namespace

TEST(Injection, AFailedAllocationOnlyDelaysALayersWork) {
  expect_always(
      [] {
        int failures = 0;
        while (layers_survive(failures)) ++failures;
        require(failures >= 10, "the run reached what it is meant to fail");
      },
      30);
}

TEST(Injection, WithNoThreadToTryAgainATimerOrAWaitDoes) {
  expect_always(
      [] {
        std::atomic<int> starts = 0;
        const auto make = [&](std::function<void()> body) {
          if (++starts > 1) return std::thread(std::move(body));
          heap::fail_all();
          throw no_thread_left();
        };
        thread_pool pool({.core_size = 1, .thread_factory = make, .on_error = [](const auto&) {
                            heap::cancel_failure();
                          }});
        timer later(pool);
        if (check::choose(2) == 0) return later.after(0s, nothing).get();
        std::atomic<int> ran = 0;
        future<void> distant = later.after(for_ever, nothing);
        count_resumption(distant, ran);
        distant.cancel();
        pool.wait_idle();
        require(ran == 1, "the wait got the pool a worker");
      },
      30);
}

TEST(Injection, EveryAllocationMayFail) {
  expect_always([] { fail_each_in_turn(injected_run::allocation, 30); }, 30);
}

TEST(Injection, EveryThreadStartMayFail) {
  expect_always([] { fail_each_in_turn(injected_run::thread_start, 6); }, 100);
}

TEST(Injection, APoolDroppedOnItsWorkerDrainsWithoutAThreadToJoinIt) {
  expect_always(
      [] {
        gate busy;
        std::atomic<bool> ran = false;
        auto owner = std::make_unique<thread_pool>(options{.core_size = 1});
        thread_pool& pool = *owner;
        pool.execute([&] {
          busy.pass();
          heap::fail_after(0);
          owner = nullptr;
        });
        pool.execute([&] { ran = true; });
        busy.open();
        wait_until_quiet();
        require(!heap::failure_is_pending() && ran, "the start failed, and the queue was served");
      },
      20);
}

}  // namespace tidypool::test
