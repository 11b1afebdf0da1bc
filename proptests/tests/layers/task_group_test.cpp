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
        got_error = throws<planted_error>(
            [&] { got_cancelled = throws<cancelled>([&] { group.wait(); }); });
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
    } else if (threw) {
      require(host_.errors > 0, "an exception that no wait threw is reported");
    }
  }

 private:
  struct member : outcome {
    bool is_added = false, threw = false, cancelled = false;
  };
  static constexpr std::size_t first_child = 3;

  void add(task_group& group, std::size_t index) {
    member& self = tasks_.at(index);
    self.is_added = true;
    group.run(self.watching([this, &group, &self, index, kind = check::choose(7)] {
      require(!waiting_in || waiting_in == this, "a waiter runs its own group's tasks alone");
      if (kind == 3) cancel(group, self);
      if (kind == 4 && index < first_child) add(group, index + first_child);
      if (kind == 5 && depth_ < 2) group_program(host_, depth_ + 1).run();
      if (kind != 6) return;
      self.threw = true;
      throw planted_error();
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
    group.run(nothing);
    host.pool.remove(host.pool.queued_ids().at(0));
    group.run([&] { ran.open(); });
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
    closing_pool host(true);
    const auto program = [&] {
      one_in(4) ? loop_program(host.pool) : group_program(host, 0).run();
    };
    if (one_in(2) || host.pool.try_execute(program).outcome != admission::accepted) program();
    host.drain();
  });
}

}  // namespace
}  // namespace tidypool::test
