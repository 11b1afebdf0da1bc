#pragma once

#include <atomic>
#include <cstddef>
#include <thread>
#include <tidypool/check.hpp>
#include <tidypool/thread_pool.hpp>

namespace tidypool::scheduler {

/// One submitter with two tasks, on two workers. `stop` returns how many tasks it took back.
template <class Stop>
void submit_against(Stop stop) {
  std::atomic<std::size_t> ran = 0;
  std::size_t accepted = 0;
  thread_pool pool({.core_size = 2});
  std::thread submitter([&] {
    for (int count = 0; count < 2; ++count) {
      if (pool.try_execute([&] { ++ran; }).outcome == admission::accepted) ++accepted;
    }
  });
  const std::size_t handed_back = stop(pool);
  submitter.join();
  pool.await_termination();
  check::require(ran + handed_back == accepted, "every accepted task runs or is handed back");
}

inline void submit_against_shutdown() {
  submit_against([](thread_pool& pool) {
    pool.shutdown();
    return std::size_t{0};
  });
}

inline void submit_against_shutdown_now() {
  submit_against([](thread_pool& pool) { return pool.shutdown_now().size(); });
}

}  // namespace tidypool::scheduler
