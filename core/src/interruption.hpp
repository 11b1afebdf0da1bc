#pragma once

#include <atomic>
#include <functional>
#include <stop_token>

#include "deadline.hpp"

namespace tidypool::detail {

class pool;

// One worker's interrupt flag, and the means to end whatever wait its task is in.
class interruption {
 public:
  // That of the task that this thread runs; null outside a task.
  static inline constinit thread_local interruption* current = nullptr;

  // Both are called under the head of the pool's lock, which is what ties an interrupt to one task.
  // Stop callbacks are user code, so the caller stops the source after it has unlocked.
  [[nodiscard]] std::stop_source raise() noexcept;
  void reset() noexcept {
    flag.store(false, std::memory_order_relaxed);
    stop_requested_ = false;
    if (stop_.stop_possible()) stop_ = std::stop_source(std::nostopstate);
  }

  std::stop_token stop_token();

  // Blocks until `done`, the deadline or an interrupt. Whoever sets `done` then calls unpark.
  void park(const std::atomic<bool>& done, deadline end);
  void unpark() noexcept;

  // For a wait on something else: raise calls `wake`, until it is replaced by null.
  void set_waker(const std::function<void()>* wake) noexcept;
  void wait(std::condition_variable_any& condition, const std::function<void()>& unlock,
            const std::function<void()>& lock);

  std::atomic<bool> flag = false;
  pool* owner = nullptr;  // Whose worker this is.

 private:
  std::mutex mutex_;  // Guards the rest. Taken last, after any other lock of the pool.
  std::condition_variable unparked_;
  const std::function<void()>* waker_ = nullptr;
  bool stop_requested_ = false;
  std::stop_source stop_{std::nostopstate};  // Made on demand, since that allocates.
};

}  // namespace tidypool::detail
