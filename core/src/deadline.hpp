#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <tidypool/timeout.hpp>

namespace tidypool::detail {

using clock = std::chrono::steady_clock;
using deadline = clock::time_point;

inline constexpr deadline never = deadline::max();

// How long a pool that could not start a thread may leave it at that.
inline constexpr std::chrono::milliseconds longest_retry_pause{100};

inline deadline after(clock::time_point start, timeout length) {
  if (length <= timeout::zero()) return start;
  return length < never - start ? start + length : never;
}

inline deadline after(timeout length) {
  return length == timeout::max() ? never : after(clock::now(), length);
}

inline bool has_passed(deadline end) { return end != never && clock::now() >= end; }

// One wait, which may end early for no reason. Some libraries move the deadline to the system
// clock, where a distant one would overflow and so end every wait at once.
inline void wait_until(std::condition_variable& condition, std::unique_lock<std::mutex>& lock,
                       deadline end) {
  if (end > deadline(std::chrono::years(150))) {
    condition.wait(lock);
  } else {
    condition.wait_until(lock, end);
  }
}

}  // namespace tidypool::detail
