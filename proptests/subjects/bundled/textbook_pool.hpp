#pragma once

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

namespace tidypool::subjects {

enum class textbook_fault {
  none,
  stop_outside_lock,
  no_drain,
  wake_when_empty,
  early_wait_idle,
  check_then_enqueue,
};

/// A mutex, a condition variable and a fixed number of threads. Each fault is one short branch,
/// beside the code that gets it right.
template <textbook_fault Fault>
class textbook_pool {
 public:
  explicit textbook_pool(std::size_t workers) {
    for (std::size_t i = 0; i < workers; ++i) threads_.emplace_back([this] { work(); });
  }

  ~textbook_pool() {
    shutdown();
    await_termination();
  }

  bool submit(std::function<void()> task) {
    std::unique_lock lock(mutex_);
    if (stopping_) return false;
    if (Fault == textbook_fault::check_then_enqueue) {
      // In the gap the pool can shut down, and every worker can leave.
      lock.unlock();
      lock.lock();
    }
    queue_.push_back(std::move(task));
    // Two quick submits wake one worker, and the second task waits while another sleeps.
    if (Fault == textbook_fault::wake_when_empty && queue_.size() > 1) return true;
    has_work_.notify_one();
    return true;
  }

  void shutdown() {
    std::unique_lock lock(mutex_, std::defer_lock);
    // Without the lock, all this can fall between a worker's look at the flag and its wait.
    if (Fault != textbook_fault::stop_outside_lock) lock.lock();
    stopping_ = true;
    has_work_.notify_all();
  }

  void await_termination() {
    const std::lock_guard lock(join_mutex_);
    for (std::thread& thread : threads_) {
      if (thread.joinable()) thread.join();
    }
  }

  void wait_idle() {
    std::unique_lock lock(mutex_);
    is_idle_.wait(lock, [this] {
      // A task that has left the queue may still be running.
      if (Fault == textbook_fault::early_wait_idle) return queue_.empty();
      return queue_.empty() && busy_ == 0;
    });
  }

 private:
  void work() {
    std::unique_lock lock(mutex_);
    while (true) {
      has_work_.wait(lock, [this] { return stopping_ || !queue_.empty(); });
      // The flag alone is no reason to leave: accepted tasks may be waiting.
      if (Fault == textbook_fault::no_drain ? stopping_.load() : queue_.empty()) return;
      run_next(lock);
      is_idle_.notify_all();
    }
  }

  void run_next(std::unique_lock<std::mutex>& lock) {
    const std::function<void()> task = std::move(queue_.front());
    queue_.pop_front();
    ++busy_;
    lock.unlock();
    task();
    lock.lock();
    --busy_;
  }

  std::mutex mutex_;
  std::condition_variable has_work_, is_idle_;
  std::deque<std::function<void()>> queue_;
  std::size_t busy_ = 0;
  std::atomic<bool> stopping_ = false;  // Atomic, so that the first fault is not a data race.

  std::mutex join_mutex_;
  std::vector<std::thread> threads_;
};

}  // namespace tidypool::subjects
