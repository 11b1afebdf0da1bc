#include <tidypool/coroutine.hpp>
#include <tidypool/timer.hpp>

#include "detached.hpp"
#include "gates.hpp"

namespace tidypool::test {
namespace {

constexpr int too_deep_for_a_stack = 100'000;

detached drop_next_when_dropped(thread_pool& pool, std::vector<task>& rest, int& dropped) {
  try {
    co_await resume_on(pool);
  } catch (const cancelled&) {
    ++dropped;
  }
  if (rest.empty()) co_return;
  const task next = std::move(rest.back());
  rest.pop_back();
}

TEST(Coroutine, EachOfManyMayDropTheNext) {
  gate busy;
  thread_pool pool({.core_size = 1});
  pool.execute(busy.as_task());
  std::vector<task> rest;
  int dropped = 0;
  for (int i = 0; i <= too_deep_for_a_stack; ++i) drop_next_when_dropped(pool, rest, dropped);
  rest = pool.shutdown_now();
  task first = std::move(rest.front());
  rest.erase(rest.begin());
  first = task();
  EXPECT_EQ(dropped, too_deep_for_a_stack + 1);
  busy.open();
}

detached hop_often(thread_pool& pool, int& hops) {
  while (hops < too_deep_for_a_stack) {
    co_await resume_on(pool);
    ++hops;
  }
}

TEST(Coroutine, RunningInTheCallerTakesNoStack) {
  gate busy;
  thread_pool pool({.core_size = 1, .queue_capacity = 0, .on_reject = reject_policy::caller_runs});
  pool.execute(busy.as_task());
  int hops = 0;
  hop_often(pool, hops);
  EXPECT_EQ(hops, too_deep_for_a_stack);
  busy.open();
}

detached await_each_kind(thread_pool& pool, timer& later, journal& seen, std::promise<void> done) {
  const std::unique_ptr<std::string> value =
      co_await pool.submit([] { return std::make_unique<std::string>("value"); });
  seen.add(*value);
  journal& same = co_await pool.submit([&]() -> journal& { return seen; });
  same.add("reference");
  try {
    co_await later.after(1ms, [] { throw std::range_error("exception"); });
  } catch (const std::range_error& error) {
    seen.add(error.what());
  }
  try {
    const future<void> none;
    co_await none;
  } catch (const std::future_error&) {
    seen.add("no state");
  }
  done.set_value();
}

TEST(Coroutine, AFutureGivesWhatGetWould) {
  journal seen;
  thread_pool pool({.core_size = 1});
  timer later(pool);
  std::promise<void> done;
  const std::future<void> is_done = done.get_future();
  await_each_kind(pool, later, seen, std::move(done));
  is_done.wait();
  EXPECT_THAT(seen.lines(), ElementsAre("value", "reference", "exception", "no state"));
}

}  // namespace
}  // namespace tidypool::test
