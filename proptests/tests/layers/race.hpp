// What the layers' generated programs share. A program is made of the scheduler's own choices, so
// it is sampled, shrunk and replayed together with its schedule.
#pragma once

#include <cfenv>
#include <deque>

#include "proptests/tests/faults/tests/schedules.hpp"

namespace tidypool::test {

template <class T>
T one_of(std::initializer_list<T> values) {
  return values.begin()[check::choose(values.size())];
}

inline bool one_in(std::size_t odds) { return check::choose(odds) == odds - 1; }

inline void expect_of_every_program(std::function<void()> generate_and_run) {
  expect_always(std::move(generate_and_run), SAMPLE_SIZE);
}

// Time passes only when every thread waits, so that a body can tell when things happen.
inline void expect_punctually(std::function<void()> body) {
  const check::report report = check::explore(std::move(body), {.schedules = SAMPLE_SIZE / 50,
                                                                .step_limit = 100'000,
                                                                .early_timeouts = false,
                                                                .inline_atomics = false});
  EXPECT_TRUE(report.passed()) << report;
}

inline bool is_ready(const auto& result) {
  return result.wait_for(0s) == std::future_status::ready;
}

struct outcome;
struct planted_error {
  outcome* of = nullptr;
};

// What became of one task. It is plain memory, so a look that no promise orders is a data race.
struct outcome {
  int runs = 0;
  bool is_released = false;
  bool threw = false;
  std::atomic<int> catches = 0;  // By a get or a wait.
  std::atomic<int> reports = 0;  // To on_error.

  auto watching(auto work) {
    return [this, work = std::move(work),
            capture = on_release([this] { is_released = true; })]() mutable {
      ++runs;
      return work();
    };
  }

  [[noreturn]] void fail() {
    threw = true;
    throw planted_error{this};
  }

  void require_heard() const {
    require(catches + reports == (threw ? 1 : 0), "an exception is caught or reported, once");
  }
};

inline bool catches_failure(auto call) {
  try {
    call();
  } catch (const planted_error& error) {
    ++error.of->catches;
    return true;
  }
  return false;
}

enum class ending { destructor, shutdown, drop_the_queue, run_the_queue };

// True on the threads that a program makes, and on workers. So it is false on a timer's.
inline constinit thread_local bool may_run_user_code = false;

// A small pool of any kind, whose first starts may fail. Another thread crowds it with tasks, and
// may shut it down at any moment.
class closing_pool {
 public:
  // A program whose tasks submit cannot use `block`: the workers would wait for themselves.
  explicit closing_pool(bool may_block)
      : policy(capacity == 1U && one_in(3)
                   ? reject_policy::discard_oldest
                   : static_cast<reject_policy>(check::choose(may_block ? 5 : 4))) {
    may_run_user_code = true;
  }

  void await_closer() {
    if (closer_.joinable()) closer_.join();
  }
  // Destroys the pool. Afterwards every task that it was given has run or been destroyed.
  void drain() {
    await_closer();
    owned_.reset();
    is_gone_ = true;
  }
  // Whether it stays open until it is drained, so that whatever is delayed must come in the end.
  bool stays_open() const { return end == ending::destructor; }
  bool may_drop() const {
    return end == ending::drop_the_queue || (capacity && policy == reject_policy::discard_oldest);
  }
  bool may_refuse() const { return !stays_open() || capacity; }

  const ending end = one_of({ending::destructor, ending::destructor, ending::shutdown,
                             ending::drop_the_queue, ending::run_the_queue});
  const std::optional<std::size_t> capacity = one_of<std::optional<std::size_t>>({{}, 0, 1});
  const reject_policy policy;
  const bool finish_subtasks = one_in(3);
  std::atomic<int> refusals = 0;  // That on_error was told of.

 private:
  std::thread make_worker(std::function<void()> body) {
    if (failing_starts_-- > 0) throw no_thread();
    return std::thread([body = std::move(body)] {
      require(std::fegetround() == FE_TONEAREST, "a worker rounds as the pool's maker did");
      may_run_user_code = true;
      body();
    });
  }

  void hear(const std::exception_ptr& error) {
    require(!is_gone_, "no hook outlives the destructor");
    try {
      std::rethrow_exception(error);
    } catch (const planted_error& planted) {
      if (planted.of) ++planted.of->reports;
    } catch (const rejected&) {
      ++refusals;
    } catch (const no_thread&) {  // NOLINT(bugprone-empty-catch): it only delays.
    }
  }

  void crowd_and_close() {
    may_run_user_code = true;
    std::fesetround(FE_UPWARD);
    for (std::size_t left = check::choose(4); left > 0; --left) {
      const auto dawdle = [] { std::this_thread::sleep_for(3ms); };
      throws<no_thread>([&] { throws<rejected>([&] { pool.execute(dawdle); }); });
      if (one_in(2)) std::this_thread::sleep_for(1ms);
    }
    if (end == ending::shutdown) pool.shutdown();
    if (end < ending::drop_the_queue) return;
    for (const task& each : pool.shutdown_now()) {
      if (end == ending::run_the_queue) each();
    }
  }

  std::atomic<int> failing_starts_ = one_of({0, 0, 1, 2});
  bool is_gone_ = false;
  std::optional<thread_pool> owned_{
      options{.core_size = 1 + check::choose(2),
              .queue_capacity = capacity,
              .on_reject = policy,
              .thread_factory = std::bind_front(&closing_pool::make_worker, this),
              .on_error = std::bind_front(&closing_pool::hear, this),
              .finish_subtasks = finish_subtasks}};

 public:
  thread_pool& pool = *owned_;

 private:
  std::jthread closer_{[this] { crowd_and_close(); }};
};

// A pool whose only worker is busy until `busy` is opened.
struct held_pool {
  explicit held_pool(options chosen = {}) : pool((chosen.core_size = 1, std::move(chosen))) {
    pool.execute(busy.as_task());
  }
  ~held_pool() { busy.open(); }

  gate busy;
  thread_pool pool;
};

}  // namespace tidypool::test
