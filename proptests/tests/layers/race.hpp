// What the layers' generated programs share. A program is made of the scheduler's own choices, so
// it is sampled, shrunk and replayed together with its schedule.
#pragma once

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
  const check::report report = check::explore(
      std::move(body),
      {.schedules = SAMPLE_SIZE / 50, .step_limit = 100'000, .early_timeouts = false});
  EXPECT_TRUE(report.passed()) << report;
}

inline bool is_ready(const auto& result) {
  return result.wait_for(0s) == std::future_status::ready;
}

struct planted_error {};

// What became of one task. It is plain memory, so a look that no promise orders is a data race.
struct outcome {
  int runs = 0;
  bool is_released = false;

  auto watching(auto work) {
    return [this, work = std::move(work),
            capture = on_release([this] { is_released = true; })]() mutable {
      ++runs;
      return work();
    };
  }
};

enum class ending { destructor, shutdown, drop_the_queue, run_the_queue };

// A small pool of any kind, and a thread that may shut it down at any moment.
class closing_pool {
 public:
  void await_closer() {
    if (closer_.joinable()) closer_.join();
  }
  // Afterwards every task that the pool was given has run or been destroyed.
  void drain() {
    await_closer();
    pool.shutdown();
    pool.await_termination();
  }
  bool may_drop() const {
    return end == ending::drop_the_queue || (capacity && policy == reject_policy::discard_oldest);
  }
  bool may_refuse() const { return end != ending::destructor || capacity; }

  const ending end =
      one_of({ending::destructor, ending::shutdown, ending::drop_the_queue, ending::run_the_queue});
  const std::optional<std::size_t> capacity = one_of<std::optional<std::size_t>>({{}, {}, 0, 1});
  const reject_policy policy;
  const bool finish_subtasks = one_in(2);
  std::atomic<int> errors = 0;
  thread_pool pool{{.core_size = 1 + check::choose(2),
                    .queue_capacity = capacity,
                    .on_reject = policy,
                    .on_error = [this](const std::exception_ptr&) { ++errors; },
                    .finish_subtasks = finish_subtasks}};

  // A program whose tasks submit cannot use `block`: the workers would wait for themselves.
  explicit closing_pool(bool may_block)
      : policy(static_cast<reject_policy>(check::choose(may_block ? 5 : 4))) {}

 private:
  void close() {
    if (end == ending::shutdown) pool.shutdown();
    if (end < ending::drop_the_queue) return;
    for (const task& each : pool.shutdown_now()) {
      if (end == ending::run_the_queue) each();
    }
  }

  std::jthread closer_{[this] { close(); }};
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
