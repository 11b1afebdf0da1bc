#pragma once

// Sound executors that are built in other ways than the textbook's.

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <deque>
#include <functional>
#include <mutex>
#include <stop_token>
#include <thread>
#include <tidypool/check.hpp>
#include <utility>
#include <vector>

namespace tidypool::subjects::tests {

using work = std::function<void()>;

struct runs_in_caller {
  explicit runs_in_caller(std::size_t) {}
  bool submit(const work& task) { return task(), true; }
};

/// Requires of the checker that no burst makes it start a thousand threads.
class thread_for_each_task {
 public:
  explicit thread_for_each_task(std::size_t) {}
  ~thread_for_each_task() {
    std::unique_lock lock(mutex_);
    closed_ = true;
    lock.unlock();
    threads_.clear();
  }

  bool submit(work task) {
    const std::lock_guard lock(mutex_);
    if (closed_) return false;
    threads_.emplace_back(std::move(task));
    check::require(threads_.size() < 100, "too many threads");
    return true;
  }

 private:
  std::mutex mutex_;
  bool closed_ = false;
  std::vector<std::jthread> threads_;
};

/// Its destructor is its only way to stop, and it takes tasks to the last.
class jthread_pool {
 public:
  explicit jthread_pool(std::size_t workers) {
    while (threads_.size() < workers) {
      threads_.emplace_back([this](const std::stop_token& stop) { serve(stop); });
    }
  }

  bool submit(work task) {
    const std::lock_guard lock(mutex_);
    queue_.push_back(std::move(task));
    has_work_.notify_one();
    return true;
  }

 private:
  void serve(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (has_work_.wait(lock, stop, [this] { return !queue_.empty(); })) {
      const work task = std::move(queue_.front());
      queue_.pop_front();
      lock.unlock();
      task();
      lock.lock();
    }
  }

  std::mutex mutex_;
  std::condition_variable_any has_work_;
  std::deque<work> queue_;
  std::vector<std::jthread> threads_;
};

/// A queue for each worker. Idle ones steal, and spin on an atomic. shutdown_now drops the queues.
class stealing_pool {
 public:
  explicit stealing_pool(std::size_t workers) : lanes_(workers) {
    for (std::size_t own = 0; own < workers; ++own) {
      threads_.emplace_back([this, own] { serve(own); });
    }
  }

  ~stealing_pool() { closed_ = true; }

  bool submit(work task) {
    ++pending_;
    if (closed_) return --pending_, false;
    lane& chosen = lanes_[turn_++ % lanes_.size()];
    const std::lock_guard lock(chosen.mutex);
    chosen.tasks.push_back(std::move(task));
    return true;
  }

  void shutdown_now() {
    closed_ = true;
    while (take(0)) --pending_;
  }

 private:
  struct lane {
    std::mutex mutex;
    std::vector<work> tasks;
  };

  work take(std::size_t own) {
    for (std::size_t i = 0; i < lanes_.size(); ++i) {
      lane& next = lanes_[(own + i) % lanes_.size()];
      const std::lock_guard lock(next.mutex);
      if (next.tasks.empty()) continue;
      work task = std::move(next.tasks.back());
      next.tasks.pop_back();
      return task;
    }
    return {};
  }

  void serve(std::size_t own) {
    while (!closed_ || pending_ > 0) {
      if (const work task = pending_ > 0 ? take(own) : work()) {
        task();
        --pending_;
      } else {
        std::this_thread::yield();
      }
    }
  }

  std::vector<lane> lanes_;
  std::atomic<std::size_t> turn_ = 0, pending_ = 0;
  std::atomic<bool> closed_ = false;
  std::vector<std::jthread> threads_;
};

}  // namespace tidypool::subjects::tests
