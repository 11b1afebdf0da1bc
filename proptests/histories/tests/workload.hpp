// Seeded programs that race every call of the real pool on real threads.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <random>
#include <stdexcept>
#include <thread>

#include "proptests/histories/recorder.hpp"

namespace tidypool::history {

// The seed fixes the options and each thread's calls; the system decides how they interleave.
class workload {
 public:
  static record run(std::uint32_t seed, int calls_each) {
    workload all(seed);
    {
      std::array<std::jthread, 3> threads;
      for (std::uint32_t n = 0; n < threads.size(); ++n) {
        threads.at(n) = std::jthread([&all, calls_each, n, seed] {
          std::mt19937 random(seed * 3 + n);
          for (int left = calls_each; left > 0; --left) all.call(random, left < 8);
        });
      }
    }
    all.pool_.destroy();
    record log = all.pool_.history();
    log.quiescent();
    return log;
  }

 private:
  explicit workload(std::uint32_t seed) : pool_(options_from(std::mt19937(seed))) {}

  options options_from(std::mt19937 random) {
    options chosen{.core_size = random() % 3};
    chosen.max_size = std::max<std::size_t>(chosen.core_size + random() % 3, 1);
    if (random() % 2 == 0) chosen.keep_alive = std::chrono::microseconds(random() % 20);
    chosen.core_timeout = random() % 4 == 0;
    chosen.grow_first = random() % 4 == 0;
    if (random() % 4 != 0) chosen.queue_capacity = random() % 4;
    const auto policy = random() % 6;
    chosen.on_reject = static_cast<reject_policy>(policy % 5);
    if (policy == 5) chosen.on_reject = [](const task& refused) { refused(); };
    chosen.on_error = [](const std::exception_ptr&) {};
    chosen.thread_factory = [this, flaky = random() % 4 == 0](std::function<void()> body) {
      if (flaky && ++starts_ % 3 == 0) throw std::runtime_error("no thread");
      return std::thread(std::move(body));
    };
    return chosen;
  }

  recorder::body body_from(std::mt19937& random) {
    switch (random() % 12) {
      case 0:
        return [] { throw std::runtime_error("a task failed"); };
      case 1:
        return [this] { pool_.try_submit(tasks_++); };
      case 2:
        return [this] { pool_.interrupt_self(); };
      case 3:
        return [this] { pool_.wait_idle(timeout::zero()); };
      case 4:
        return [] { this_task::sleep_for(std::chrono::microseconds(1)); };
      default:
        return {};
    }
  }

  void call(std::mt19937& random, bool may_shut_down) {
    const id recent = tasks_ - std::min<id>(tasks_, random() % 4);
    const auto size = [&] { return static_cast<std::int32_t>(random() % 4); };
    const auto pick = random() % (may_shut_down ? 44 : 40);
    if (pick < 16) pool_.submit(tasks_++, body_from(random));
    if (pick >= 16 && pick < 26) pool_.submit_with_future(tasks_++, body_from(random));
    if (pick == 26 || pick == 27) pool_.try_submit(tasks_++, body_from(random));
    if (pick == 28) pool_.remove(recent);
    if (pick == 29) pool_.cancel(recent);
    if (pick == 30) pool_.interrupt(recent);
    if (pick == 31) pool_.wait_idle(timeout::zero());
    if (pick == 32) pool_.wait_idle();
    if (pick == 33) pool_.prestart_one();
    if (pick == 34) pool_.prestart_all();
    if (pick == 35) pool_.set_core_size(size());
    if (pick == 36) pool_.set_max_size(size());
    if (pick == 37) pool_.resize(size(), 3);
    if (pick == 38) pool_.set_core_timeout(size() == 0);
    if (pick == 39 || pick == 40) pool_.await_termination(timeout::zero());
    if (pick == 41) pool_.shutdown();
    if (pick == 42) pool_.shutdown_now();
    if (pick == 43) std::ranges::for_each(pool_.shutdown_now(), run_here);
  }

  static void run_here(const task& handed_back) {
    try {
      handed_back();
    } catch (const std::runtime_error&) {
      return;  // Some are meant to throw.
    }
  }

  std::atomic<id> tasks_ = 0;
  std::atomic<int> starts_ = 0;
  recorder pool_;
};

}  // namespace tidypool::history
