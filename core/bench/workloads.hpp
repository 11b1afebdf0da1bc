// Each workload returns a cost in nanoseconds.
#pragma once

#include <malloc.h>
#include <sched.h>

#include <algorithm>
#include <ctime>
#include <latch>
#include <random>

#include "peers.hpp"
#include "tally.hpp"

namespace bench {

using clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

inline double nanoseconds_since(clock::time_point start) {
  return std::chrono::duration<double, std::nano>(clock::now() - start).count();
}

inline double time_each(std::size_t count, auto all_of_them) {
  const auto start = clock::now();
  all_of_them();
  return nanoseconds_since(start) / static_cast<double>(count);
}

inline double cpu_time(auto work) {
  const std::clock_t start = std::clock();
  work();
  return static_cast<double>(std::clock() - start) * 1e9 / CLOCKS_PER_SEC;
}

inline double quantile(std::vector<double> samples, double share) {
  std::ranges::sort(samples);
  return samples[static_cast<std::size_t>(share * static_cast<double>(samples.size() - 1))];
}

// A pool whose threads have all run a task, and have had time to fall asleep.
template <class Pool>
struct warm : Pool {
  explicit warm(std::size_t workers) : Pool(workers) {
    const auto together = std::make_shared<std::latch>(workers + 1);
    for (std::size_t i = 0; i < workers; ++i) this->post([=] { together->arrive_and_wait(); });
    together->arrive_and_wait();
    std::this_thread::sleep_for(5ms);
  }
};

template <class Pool>
double flood(std::size_t workers, std::size_t producers, std::size_t tasks, auto body) {
  tally done;
  warm<Pool> pool(workers);
  const auto produce = [&] {
    for (std::size_t left = tasks / producers; left > 0; --left) {
      pool.post([&done, body] {
        body();
        done.add();
      });
    }
  };
  return time_each(tasks, [&] {
    std::vector<std::jthread> others;
    while (others.size() + 1 < producers) others.emplace_back(produce);
    produce();
    done.await(tasks);
  });
}

template <class Pool>
double empty_tasks(std::size_t workers, std::size_t producers) {
  return flood<Pool>(workers, producers, workers > 2 ? 100'000 : 400'000, [] {});
}

inline void spin_a_microsecond() {
  for (const auto end = clock::now() + 1us; clock::now() < end;) {
  }
}

template <class Pool>
double microsecond_tasks() {
  return flood<Pool>(2, 1, 100'000, [] { spin_a_microsecond(); });
}

inline constexpr int tree_depth = 18;
inline constexpr std::size_t tree_size = (std::size_t{1} << tree_depth) - 1;

template <class Pool>
struct tree {
  void grow(int depth) {
    pool.post([this, depth] {
      for (int child = 0; depth > 1 && child < 2; ++child) grow(depth - 1);
      done.add();
    });
  }
  double cost() {
    return time_each(tree_size, [this] {
      grow(tree_depth);
      done.await(tree_size);
    });
  }
  tally done;
  warm<Pool> pool{2};
};

template <class Pool>
int ask(Pool& pool, int question) {
  if constexpr (std::is_base_of_v<ours, Pool>) {
    return pool.pool.submit([question] { return question; }).get();
  } else {
    const auto answer = std::make_shared<std::promise<int>>();
    pool.post([answer, question] { answer->set_value(question); });
    return answer->get_future().get();
  }
}

template <class Pool>
double round_trip() {
  warm<Pool> pool(2);
  std::vector<double> samples(4'000);
  int question = 0;
  for (double& sample : samples) {
    const auto start = clock::now();
    if (++question; ask(pool, question) != question) throw std::logic_error("a wrong answer");
    sample = nanoseconds_since(start);
  }
  return quantile(samples, 0.5);
}

// From the call to the task's first line, with a millisecond between tasks.
template <class Pool>
std::vector<double> trickle(Pool& pool, std::size_t tasks) {
  tally done;
  std::vector<double> delays(tasks);
  auto due = clock::now();
  for (double& delay : delays) {
    std::this_thread::sleep_until(due += 1ms);
    pool.post([&done, &delay, start = clock::now()] {
      delay = nanoseconds_since(start);
      done.add();
    });
  }
  done.await(tasks);
  return delays;
}

template <class Pool>
double wake_latency(double share) {
  warm<Pool> pool(2);
  return quantile(trickle(pool, 400), share);
}

template <class Pool>
double trickle_cpu() {
  warm<Pool> pool(2);
  return cpu_time([&] { trickle(pool, 300); }) / 300;
}

template <class Pool>
double idle_cpu() {
  warm<Pool> pool(64);
  return cpu_time([] { std::this_thread::sleep_for(100ms); }) * 10;
}

template <class Pool>
double life_cycle() {
  constexpr std::size_t rounds = 300;
  std::size_t ran = 0;
  const double cost = time_each(rounds, [&] {
    for (std::size_t i = 0; i < rounds; ++i) Pool(2).post([&] { ++ran; });
  });
  if (ran != rounds) throw std::logic_error("a task was lost");
  return cost;
}

// On a thread of its own, whose children inherit the pin.
template <class Pool>
double on_one_core() {
  return std::async(std::launch::async,
                    [] {
                      cpu_set_t one;
                      CPU_ZERO(&one);
                      CPU_SET(sched_getcpu(), &one);
                      sched_setaffinity(0, sizeof one, &one);
                      return empty_tasks<Pool>(2, 1);
                    })
      .get();
}

// The floor: one thread, and nothing but the lock, a push, the lock and a pop.
inline double locked_push_and_pop() {
  constexpr std::size_t tasks = 1'000'000;
  tally done;
  std::mutex mutex;
  std::queue<tally*> queue;
  return time_each(tasks, [&] {
    for (std::size_t i = 0; i < tasks; ++i) {
      std::unique_lock guard(mutex);
      queue.push(&done);
      guard.unlock();
      guard.lock();
      tally* const taken = queue.front();
      queue.pop();
      guard.unlock();
      taken->add();
    }
    done.await(tasks);
  });
}

// All the tasks are queued before the first one runs.
inline double backlog(std::size_t tasks) {
  malloc_trim(0);  // Or only the small sizes would find their pages already mapped.
  tally done;
  std::latch gate(1);
  tidypool::thread_pool pool({.core_size = 1});
  pool.execute([&] { gate.wait(); });
  return time_each(tasks, [&] {
    for (std::size_t i = 0; i < tasks; ++i) pool.execute([&] { done.add(); });
    gate.count_down();
    done.await(tasks);
  });
}

inline double cancel_in_any_order(std::size_t tasks) {
  std::latch gate(1);
  tidypool::thread_pool pool({.core_size = 1});
  pool.execute([&] { gate.wait(); });
  std::vector<tidypool::future<void>> futures(tasks);
  for (auto& each : futures) each = pool.submit([] {});
  std::ranges::shuffle(futures, std::mt19937(1));
  const double cost = time_each(tasks, [&] {
    for (auto& each : futures) each.cancel();
  });
  const bool all_gone = pool.stats().queued == 0;
  gate.count_down();
  if (!all_gone) throw std::logic_error("a task was not cancelled");
  return cost;
}

}  // namespace bench
