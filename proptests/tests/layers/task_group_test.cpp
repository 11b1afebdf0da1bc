#include <tidypool/task_group.hpp>

#include "race.hpp"

namespace tidypool::test {
namespace {

// A group of up to three tasks, each of which may throw, cancel, add a task or nest another group.
class group_program {
 public:
  group_program(closing_pool& host, int depth) : host_(host), depth_(depth) {}

  void run() {
    const bool calls_wait = !one_in(4);
    bool got_error = false;
    bool got_cancelled = false;
    const group_program* const outer = std::exchange(waiting_in, this);
    {
      task_group group(host_.pool);
      const std::size_t count = 1 + check::choose(3 - depth_);
      for (std::size_t i = 0; i < count; ++i) add(group, i);
      if (one_in(8)) cancel(group, tasks_.back());
      if (calls_wait) {
        got_error =
            catches_failure([&] { got_cancelled = throws<cancelled>([&] { group.wait(); }); });
        require_all_ended();
      }
    }
    waiting_in = outer;
    require_all_ended();

    const bool threw = std::ranges::any_of(tasks_, &member::threw);
    const bool was_cancelled = std::ranges::any_of(tasks_, &member::cancelled);
    for (const member& each : tasks_) {
      require(each.runs == each.is_added || (was_cancelled && each.runs == 0), "a task runs once");
    }
    if (calls_wait) {
      require(got_error == threw, "wait rethrows a task's exception");
      require(got_cancelled == (was_cancelled && !threw), "wait says that it was cancelled");
    }
    for (const member& each : tasks_) each.require_heard();
  }

 private:
  struct member : outcome {
    bool is_added = false, cancelled = false;
  };
  static constexpr std::size_t first_child = 3;

  void add(task_group& group, std::size_t index) {
    member& self = tasks_.at(index);
    self.is_added = true;
    group.run(self.watching([this, &group, &self, index, kind = check::choose(8)] {
      require(!waiting_in || waiting_in == this, "a waiter runs its own group's tasks alone");
      if (kind == 3) cancel(group, self);
      if (kind == 4 && index < first_child) add(group, index + first_child);
      if (kind == 5 && depth_ < 2) group_program(host_, depth_ + 1).run();
      if (kind >= 6) self.fail();
    }));
  }

  static void cancel(task_group& group, member& by) {
    by.cancelled = true;
    group.cancel();
  }

  void require_all_ended() const {
    for (const member& each : tasks_) {
      require(each.is_released == each.is_added, "a wait ends only when all its tasks have");
    }
  }

  static inline thread_local const group_program* waiting_in = nullptr;
  closing_pool& host_;
  const int depth_;
  std::array<member, 2 * first_child + 1> tasks_;  // The last stands for the waiter.
};

void loop_program(thread_pool& pool) {
  std::vector<int> visits(1 + check::choose(4));
  const std::size_t thrower = check::choose(2 * visits.size());
  const bool threw = throws<planted_error>([&] {
    parallel_for(pool, 0, visits.size(), [&](std::size_t index) {
      ++visits.at(index);
      if (index == thrower) throw planted_error();
    });
  });
  require(threw == (thrower < visits.size()), "a loop rethrows its body's exception");
  for (const int count : visits) require(count == 1 || (threw && count == 0), "one visit each");
}

// It is too long to finish. An early index throws, or has the loop's caller interrupted.
void endless_loop_program() {
  thread_pool pool({.core_size = 2});
  const bool is_interrupted = one_in(2);
  const std::int64_t last_call = one_of({1, 3});
  std::atomic<std::int64_t> calls = 0;
  std::atomic<int> late_calls = 0;
  std::atomic<bool> has_stopped = false;
  future<void> caller;
  gate submitted;
  caller = pool.submit([&] {
    submitted.pass();
    parallel_for(pool, 0, INT64_MAX, [&](std::int64_t) {
      if (has_stopped) require(++late_calls < 20, "a stop is prompt");
      if (++calls > last_call && has_stopped) wait_until_quiet();
      if (calls < last_call || has_stopped.exchange(true)) return;
      is_interrupted ? void(caller.interrupt()) : throw planted_error();
    });
  });
  submitted.open();
  const auto result = [&] { caller.get(); };
  require(is_interrupted ? throws<interrupted>(result) : throws<planted_error>(result),
          "it throws");
}

// Nobody waits for the group until its tasks have ended, so only workers can have run them. One is
// added by a thread that may still be inside `run` when the group, and then the pool, is destroyed.
void unattended_program(closing_pool& host) {
  gate ended;
  ended.open();
  std::jthread adder;
  {
    const auto group = std::make_unique<task_group>(host.pool);
    adder = std::jthread([&ended, to = group.get()] { to->run(ended.as_task()); });
    const int own_tasks = one_of({0, 1, 2});
    for (int i = 0; i < own_tasks; ++i) group->run(ended.as_task());
    ended.await_arrivals(1 + own_tasks);
    group->wait();
  }
  host.drain();
}

// The pool's first worker waits for a task that only a second can run, and that may fail to start.
void second_worker_program() {
  std::atomic<int> failures = 0;
  const auto make = [&](std::function<void()> body) {
    if (failures-- > 0) throw no_thread();
    return std::thread(std::move(body));
  };
  gate ran;
  thread_pool pool({.core_size = 2,
                    .queue_capacity = one_of<std::optional<std::size_t>>({{}, 0, 1}),
                    .thread_factory = make});
  pool.execute(ran.as_task());
  failures = one_of({1, 3});
  task_group group(pool);
  group.run([&] { ran.open(); });
  ran.pass();
}

// Two threads wait for a group that was cancelled or has failed. Then one of them uses it again.
void reuse_program(closing_pool& host) {
  outcome first, second;
  std::atomic<int> told = 0;
  task_group group(host.pool);
  const auto wait = [&] {
    told += throws<planted_error>([&] { told += throws<cancelled>([&] { group.wait(); }); });
  };
  const bool fails = one_in(2);
  group.run(first.watching([fails] { fails ? throw planted_error() : std::this_thread::yield(); }));
  if (!fails) group.cancel();
  {
    const std::jthread other(wait);
    wait();
    if (one_in(4)) host.drain();
    group.run(second.watching(nothing));
    require(!throws<cancelled>([&] { group.wait(); }), "the group is as new");
  }
  require(told > 0, "a waiter is told how the first task ended");
  require(second.runs == 1, "a task that is added after a wait is not cancelled by the past");
}

TEST(TaskGroupRace, FreeWorkersHelpAndSoMayTheWaiter) {
  expect_always([] {
    thread_pool pool({.core_size = 2});
    gate together;
    const auto meet = [&, arrived = std::make_shared<std::atomic<int>>()](auto...) {
      ++*arrived == 3 ? together.open() : together.pass();
    };
    if (one_in(2)) return parallel_for(pool, 0, 3, meet);
    task_group group(pool);
    for (int i = 0; i < 3; ++i) group.run(meet);
  });
}

TEST(TaskGroupRace, ASleepingWaiterRunsATaskThatIsAddedLater) {
  expect_always([] {
    thread_pool pool({.core_size = 1});
    gate child_ran;
    task_group group(pool);
    group.run([&] {
      group.run([&] { child_ran.open(); });
      child_ran.pass();
    });
  });
}

TEST(TaskGroupRace, ATicketThatWasDroppedIsReplaced) {
  expect_always([] {
    held_pool host;
    gate ran;
    task_group group(host.pool);
    group.run([&] { ran.open(); });
    host.pool.remove(host.pool.queued_ids().at(0));
    host.busy.open();
    ran.pass();
  });
}

TEST(TaskGroupRace, GroupsLeaveNothingInABusyPoolsQueue) {
  expect_always([] {
    held_pool host;
    for (int i = 0; i < 3; ++i) parallel_for(host.pool, 0, 2, [](int) {});
    require(host.pool.stats().queued == 0, "no ticket is left");
  });
}

TEST(TaskGroupRace, ATaskThatAnotherThreadRunsLeavesNoTicketEither) {
  expect_always([] {
    held_pool host;
    bool has_run = false;
    task_group group(host.pool);
    {
      const std::jthread adder([&] { group.run([&] { has_run = true; }); });
      group.wait();
    }
    require(host.pool.stats().queued == (has_run ? 0 : 1), "no useless ticket is left");
  });
}

TEST(TaskGroupRace, WorkersGoOnWithAGroupAfterShutdown) {
  expect_always([] {
    held_pool host({.queue_capacity = check::choose(2)});
    gate child_ran;
    task_group group(host.pool);
    group.run([&] { group.run([&] { child_ran.open(); }); });
    host.pool.shutdown();
    host.busy.open();
    child_ran.pass();
  });
}

TEST(TaskGroupRace, NoTaskStartsAfterCancel) {
  expect_always([] {
    held_pool host;
    task_group group(host.pool);
    group.run([] { require(false, "a cancelled task does not start"); });
    group.cancel();
    host.busy.open();
    require(throws<cancelled>([&] { group.wait(); }), "wait says so");
    group.wait();
  });
}

TEST(TaskGroupRace, TheDestructorWaitsForWhatWasAddedAfterAWait) {
  expect_always(
      [] {
        held_pool host;
        outcome added;
        {
          task_group group(host.pool);
          group.wait();
          group.run(added.watching(nothing));
        }
        require(added.runs == 1, "it has run");
      },
      10);
}

TEST(TaskGroupRace, AnInterruptEndsEachOfTheWaitersTasksAndNotTheWait) {
  expect_always([] {
    thread_pool pool({.core_size = 1});
    std::array<outcome, 2> sleepers;
    future<void> parent = pool.submit([&] {
      task_group group(pool);
      for (outcome& each : sleepers)
        group.run(each.watching([] { this_task::sleep_for(for_ever); }));
      group.wait();
    });
    pool.shutdown_now();
    require(throws<interrupted>([&] { parent.get(); }), "the interrupt reaches the parent");
    for (const outcome& each : sleepers) require(each.runs == 1 && each.is_released, "all ended");
  });
}

TEST(TaskGroupRace, EveryProgramKeepsThePromises) {
  expect_of_every_program([] {
    const std::size_t kind = check::choose(10);
    if (kind == 9) return one_in(2) ? endless_loop_program() : second_worker_program();
    closing_pool host(true);
    if (kind >= 7) return reuse_program(host);
    if (kind >= 4 && host.stays_open()) return unattended_program(host);
    const auto program = [&] {
      one_in(4) ? loop_program(host.pool) : group_program(host, 0).run();
    };
    bool is_submitted = false;
    throws<no_thread>([&] {
      is_submitted = one_in(2) && host.pool.try_execute(program).outcome == admission::accepted;
    });
    if (!is_submitted) program();
    host.drain();
  });
}

}  // namespace
}  // namespace tidypool::test
