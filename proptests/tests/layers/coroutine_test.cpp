#include <tidypool/coroutine.hpp>
#include <tidypool/timer.hpp>

#include "core/tests/detached.hpp"
#include "race.hpp"

namespace tidypool::test {
namespace {

// Hops to the pool and awaits tasks, a few times in any order.
detached wander(closing_pool& host, std::shared_ptr<void> /*freed with the frame*/) {
  for (std::size_t left = 1 + check::choose(3); left > 0; --left) {
    const bool hops = one_in(2);
    outcome child;
    try {
      if (hops) {
        const std::uint64_t before = host.pool.stats().accepted;
        co_await resume_on(host.pool);
        require(host.policy == reject_policy::caller_runs || host.pool.stats().accepted > before,
                "a coroutine that goes on was accepted");
      } else {
        future<int> answer = host.pool.submit(child.watching([] { return 42; }));
        require(co_await answer == 42 && child.runs == 1 && child.is_released,
                "the task has ended");
      }
    } catch (const no_thread&) {
      require(child.runs == 0, "a submit that threw is not run");
    } catch (const rejected&) {
      require(host.may_refuse(), "only a refusal throws rejected");
    } catch (const cancelled&) {
      require(child.runs == 0 && (host.may_drop() || !hops), "only a drop throws cancelled");
    }
  }
}

constinit thread_local bool is_cancelling = false;

detached await_shared(const future<void>& result, const outcome& awaited, outcome& self) {
  bool was_cancelled = false;
  try {
    co_await result;
  } catch (const cancelled&) {
    was_cancelled = true;
  }
  require(may_run_user_code, "no coroutine goes on in a timer's thread");
  require(!is_cancelling, "nor inside a cancel, while the pool takes tasks");
  require(awaited.runs == (was_cancelled ? 0 : 1), "an awaiter learns what became of the task");
  ++self.runs;
}

detached hop(thread_pool& pool, std::function<void(std::string_view)> then) {
  std::string_view how = "ran";
  try {
    co_await resume_on(pool);
  } catch (const rejected&) {
    how = "rejected";
  } catch (const cancelled&) {
    how = "cancelled";
  }
  then(how);
}

TEST(CoroutineRace, ARefusalIsRejectedUnderEveryPolicy) {
  expect_always([] {
    thread_pool pool({.on_reject = static_cast<reject_policy>(check::choose(5))});
    pool.shutdown();
    std::string_view seen;
    hop(pool, [&](std::string_view how) { seen = how; });
    require(seen == "rejected", "it is resumed at once, and told why");
  });
}

TEST(CoroutineRace, ThoseThatDropEachOtherNestOnlySoDeep) {
  expect_always(
      [] {
        held_pool host;
        std::vector<task> queued;
        int depth = 0;
        int dropped = 0;
        const auto drop_next = [&] {
          const task next = std::move(queued.back());
          queued.pop_back();
        };
        for (int i = 0; i < 40; ++i) {
          hop(host.pool, [&](std::string_view how) {
            dropped += how == "cancelled";
            require(++depth <= 20, "the stack is bounded");
            if (!queued.empty()) drop_next();
            --depth;
          });
        }
        queued = host.pool.shutdown_now();
        drop_next();
        require(dropped == 40, "each is resumed with cancelled");
      },
      10);
}

detached continue_after(future<void> result, std::function<void()> then) {
  co_await result;
  result.get();
  then();
}

TEST(CoroutineRace, AfterAFutureItGoesOnAsTheRestOfThatTask) {
  expect_always([] {
    held_pool host({.finish_subtasks = true});
    continue_after(host.pool.submit(nothing), [&] {
      require(!throws<rejected>([&] { host.pool.execute(nothing); }), "so it may submit subtasks");
    });
    host.pool.shutdown();
  });
}

TEST(CoroutineRace, OneThatIsEvictedGoesOnInThePool) {
  expect_always([] {
    gate resumed;
    held_pool host({.queue_capacity = 1, .on_reject = reject_policy::discard_oldest});
    hop(host.pool, [&, evictor = std::this_thread::get_id()](std::string_view how) {
      require(how == "cancelled" && std::this_thread::get_id() != evictor, "on a worker");
      resumed.open();
    });
    host.pool.execute(nothing);
    host.busy.open();
    resumed.pass();
  });
}

TEST(CoroutineRace, EveryProgramKeepsThePromises) {
  expect_of_every_program([] {
    closing_pool host(false);
    std::deque<outcome> wanderers(check::choose(3));
    for (outcome& each : wanderers) wander(host, on_release([&each] { each.is_released = true; }));

    timer later(host.pool);
    outcome awaited;
    std::deque<outcome> awaiters;
    future<void> shared;
    if (one_in(2)) {
      shared = later.after(one_of<timeout>({0s, for_ever}), awaited.watching(nothing));
    } else if (one_in(2)) {
      throws<std::exception>([&] {
        throws<no_thread>([&] { shared = host.pool.submit(awaited.watching(nothing)); });
      });
    }
    if (shared.valid()) {
      const std::jthread canceller([&] {
        may_run_user_code = true;
        is_cancelling = host.stays_open();
        one_in(2) && shared.cancel();
      });
      for (int i = 0; i < 2; ++i) await_shared(shared, awaited, awaiters.emplace_back());
    }
    if (one_in(2)) shared = {};
    host.drain();
    for (const outcome& each : wanderers) require(each.is_released, "no coroutine is stranded");
    for (const outcome& each : awaiters) require(each.runs == 1, "each awaiter is resumed once");
  });
}

}  // namespace
}  // namespace tidypool::test
