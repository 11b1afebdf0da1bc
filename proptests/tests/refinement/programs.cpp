// Programs for the watcher. It alone judges them, so they record nothing and expect nothing. They
// lean to what makes threads sleep: small queues, `block`, short keep-alives and slow starts.

#include "proptests/tests/refinement/programs.hpp"

#include <chrono>
#include <functional>
#include <random>
#include <stdexcept>
#include <thread>
#include <vector>

#include "proptests/tests/faults/tests/heap.hpp"
#include "proptests/tests/refinement/watcher.hpp"

namespace tidypool::refinement {
namespace {

using namespace std::chrono_literals;

void ignoring_errors(const std::function<void()>& call) {
  try {
    call();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): a refusal is a step too.
  }
}

// Only one thread runs at a time, so all of them can draw from one source.
class random_program {
 public:
  explicit random_program(std::uint64_t number) : random_(number), pool_(random_options()) {}

  void run() {
    std::vector<std::thread> callers(2 + below(3));
    for (std::thread& caller : callers) {
      caller = std::thread([this] {
        for (std::size_t calls = 2 + below(4); calls > 0; --calls) {
          ignoring_errors([this] { below(5) < 3 ? submit() : other_call(); });
        }
      });
    }
    // Tasks that block on their subtasks can wedge the pool, and shutdown_now frees them.
    std::this_thread::sleep_for(1s);
    one_in(2) ? pool_.shutdown() : watcher::begin_destructor(pool_);
    std::this_thread::sleep_for(1s);
    pool_.shutdown_now();
    for (std::thread& caller : callers) caller.join();
    pool_.await_termination();
  }

 private:
  std::size_t below(std::size_t n) { return random_() % n; }
  bool one_in(std::size_t n) { return below(n) == 0; }
  void pause() { std::this_thread::sleep_for(1ms * below(4)); }

  options random_options() {
    options chosen;
    chosen.max_size = 1 + below(3);
    chosen.core_size = below(*chosen.max_size + 1);
    chosen.keep_alive = 1ms * below(4);
    chosen.core_timeout = one_in(4);
    chosen.grow_first = one_in(4);
    chosen.finish_subtasks = one_in(2);
    if (!one_in(3)) chosen.queue_capacity = below(3);
    chosen.on_reject = one_in(2) ? reject_policy::block : reject_policy(below(4));
    if (one_in(10)) chosen.on_reject = [](task) {};
    chosen.on_error = [](const std::exception_ptr&) {};
    if (one_in(3)) {
      chosen.on_thread_start = chosen.on_thread_exit = [this] { pause(); };
      chosen.on_shutdown = chosen.on_terminated = [this] { pause(); };
    }
    chosen.thread_factory = [this, flaky = one_in(3)](std::function<void()> body) {
      if (flaky) pause();
      if (flaky && one_in(3)) throw std::runtime_error("no thread");
      return std::thread(std::move(body));
    };
    return chosen;
  }

  void submit() {
    const auto body = [this] {
      if (one_in(2)) pause();
      if (one_in(5)) submit();
    };
    // A future has a lock of its own, which puts scheduling points inside the shortcuts.
    if (one_in(3)) {
      pool_.submit(body);
    } else {
      last_id_ = (one_in(5) ? pool_.try_execute(body) : pool_.execute(body)).id;
    }
  }

  void other_call() {
    const std::size_t max_size = 1 + below(3);
    const auto wait_idle = [&] {
      if (pool_.wait_idle(one_in(3) ? timeout(1ms) : timeout::max())) watcher_.saw_idle();
    };
    const std::vector<std::function<void()>> calls = {
        [&] { pause(); },
        [&] { pause(); },
        wait_idle,
        wait_idle,
        [&] { pool_.remove(last_id_); },
        [&] { pool_.remove(last_id_); },
        [&] { pool_.prestart_all(); },
        [&] { pool_.resize(below(max_size + 1), max_size); },
        [&] { pool_.resize(below(max_size + 1), max_size); },
        [&] { one_in(2) ? pool_.set_core_timeout(one_in(2)) : pool_.set_keep_alive(1ms); },
        [&] { one_in(2) ? pool_.shutdown() : (void)pool_.shutdown_now(); },
        [&] { one_in(2) ? pool_.await_termination() : watcher::begin_destructor(pool_); },
    };
    calls[below(calls.size())]();
  }

  std::mt19937_64 random_;
  task_id last_id_ = 0;
  thread_pool pool_;
  watcher watcher_{pool_};
};

// Chance would hardly find this: a submitter that was told of a place has no memory to take it.
void blocked_submitter_fails() {
  thread_pool pool({.core_size = 1, .queue_capacity = 0, .on_reject = reject_policy::block});
  const watcher watching(pool);
  pool.execute([] {
    scheduler::wait_until_quiet();
    test::heap::fail_after(0);  // The queue has yet to allocate.
  });
  const auto submit = [&] { ignoring_errors([&] { pool.execute([] {}); }); };
  std::thread first(submit);
  submit();
  first.join();
  pool.shutdown();
  pool.await_termination();
  test::heap::cancel_failure();
}

// Nor this: the pool's one task is removed before its worker has looked at the queue.
void removal_ends_a_wait() {
  thread_pool pool({.core_size = 1, .on_thread_start = [] { std::this_thread::sleep_for(1s); }});
  const watcher watching(pool);
  pool.prestart_all();
  const task_id id = pool.execute([] {}).id;
  std::thread waiter([&] { pool.wait_idle(); });
  scheduler::wait_until_quiet();
  pool.remove(id);
  waiter.join();
  pool.shutdown();
  pool.await_termination();
}

void both_shortcuts_apply() {
  thread_pool pool({.core_size = 1, .queue_capacity = 3});
  const watcher watching(pool);
  bool open = false;
  pool.execute([&] { scheduler::wait_until(&open, [&] { return open; }, "the queue to fill"); });
  pool.execute([] {});
  pool.remove(pool.execute([] {}).id);  // This tells the head of the task that is left.
  {
    const scheduler::bookkeeping records(&open);
    open = true;
  }
  pool.execute([] {});
  pool.shutdown();
  pool.await_termination();
}

}  // namespace

scheduler::result watch_programs(std::uint64_t schedules) {
  const auto body = [](std::string_view digits) {
    const std::uint64_t number = std::stoull(std::string(digits));
    if (number % 50 == 48) return blocked_submitter_fails();
    if (number % 50 == 49) return removal_ends_a_wait();
    random_program(number).run();
  };
  // The model's steps are critical sections, so no thread is to stop at an atomic inside one.
  return scheduler::search(
      {.body = body, .generate = [](auto number) { return std::to_string(number); }},
      {.schedules = schedules, .shrink = false, .inline_atomics = false});
}

scheduler::result watch_both_shortcuts() {
  // A reduction would skip orders of the shortcuts on the very ground that is in question.
  return scheduler::search({.body = [](std::string_view) { both_shortcuts_apply(); }},
                           {.schedules = 1'000'000,
                            .strategy = check::strategy::exhaustive,
                            .preemptions = 2,
                            .reduction = check::reduction::never,
                            .inline_atomics = false});
}

}  // namespace tidypool::refinement
