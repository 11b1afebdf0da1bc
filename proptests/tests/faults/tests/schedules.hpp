#pragma once

#include <tidypool/check.hpp>

#include "core/tests/gates.hpp"
#include "proptests/scheduler/search.hpp"

namespace tidypool::test {

using check::require;
using scheduler::wait_until_quiet;

inline constexpr auto for_ever = std::chrono::hours::max();

// Samples at most SAMPLE_SIZE interleavings of the body. A hang comes back at once, as a deadlock.
inline void expect_always(std::function<void()> body, std::uint64_t schedules = 500) {
  const check::report report =
      check::explore(std::move(body), {.schedules = std::min<std::uint64_t>(schedules, SAMPLE_SIZE),
                                       .step_limit = 100'000,
                                       .inline_atomics = false});
  EXPECT_TRUE(report.passed()) << report;
}

// For a thread factory whose test counts the threads that have not been joined.
struct counted_thread {
  void join() {
    thread.join();
    --*unjoined;
  }
  std::thread thread;
  std::atomic<int>* unjoined;
};

template <class Error>
bool throws(auto call) {
  try {
    call();
  } catch (const Error&) {
    return true;
  }
  return false;
}

// A capture whose last copy calls `action` as it is destroyed.
inline std::shared_ptr<void> on_release(std::function<void()> action) {
  return {nullptr, [action = std::move(action)](void*) { action(); }};
}

}  // namespace tidypool::test
