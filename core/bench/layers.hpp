// The layers, beside the libraries that are known for the same jobs. Each returns nanoseconds.
#pragma once

#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_group.h>

#include <asio/io_context.hpp>
#include <asio/steady_timer.hpp>
#include <tidypool/task_group.hpp>
#include <tidypool/timer.hpp>

#include "workloads.hpp"

namespace bench {

inline tidypool::task_group make_group(ours& host) { return tidypool::task_group(host.pool); }
inline tbb::task_group make_group(tbb_arena& /*host*/) { return {}; }

template <class Pool>
void fork_and_join(Pool& host, tally& done, int depth) {
  done.add();
  if (depth == 1) return;
  auto children = make_group(host);
  for (int i = 0; i < 2; ++i) {
    children.run([&host, &done, depth] { fork_and_join(host, done, depth - 1); });
  }
  children.wait();
}

// Each starts on one of the two workers, so that both libraries have two threads.
template <class Pool>
double joined_tree() {
  tally done;
  warm<Pool> host(2);
  return time_each(tree_size, [&] {
    host.post([&] { fork_and_join<Pool>(host, done, tree_depth); });
    done.await(tree_size);
  });
}

template <class Pool>
double microsecond_loop() {
  constexpr std::size_t indices = 100'000;
  tally done;
  warm<Pool> host(2);
  const auto body = [&](std::size_t /*index*/) {
    spin_a_microsecond();
    done.add();
  };
  return time_each(indices, [&] {
    host.post([&] {
      if constexpr (std::is_same_v<Pool, ours>) {
        tidypool::parallel_for(host.pool, 0, indices, body);
      } else {
        tbb::parallel_for(std::size_t{0}, indices, body);
      }
    });
    done.await(indices);
  });
}

// A million timers are set, and then cancelled in the same order, until all their memory is free.
// Their delays are all an hour, as a server's timeouts would be, or else up to an hour more.
template <class Pool>
double set_and_cancel(bool has_random_delays) {
  std::vector<std::chrono::milliseconds> delays(1'000'000, 1h);
  std::mt19937 random(1);
  for (auto& each : delays) each += (has_random_delays ? random() % 3'600'000 : 0) * 1ms;
  std::size_t cancelled = 0;
  malloc_trim(0);  // Or the cost would depend on what ran before.
  const double cost = time_each(delays.size(), [&] {
    if constexpr (std::is_same_v<Pool, ours>) {
      tidypool::thread_pool pool;
      tidypool::timer timer(pool);
      std::vector<tidypool::future<void>> timers;
      timers.reserve(delays.size());
      for (const auto delay : delays) timers.push_back(timer.after(delay, [&] { cancelled = 0; }));
      for (auto& each : timers) cancelled += each.cancel();
    } else {
      asio::io_context context;
      std::vector<asio::steady_timer> timers;
      timers.reserve(delays.size());
      for (const auto delay : delays) {
        timers.emplace_back(context, delay).async_wait([&](std::error_code) { ++cancelled; });
      }
      for (auto& each : timers) each.cancel();
      context.run();
    }
  });
  if (cancelled != delays.size()) throw std::logic_error("a timer was not cancelled");
  return cost;
}

}  // namespace bench
