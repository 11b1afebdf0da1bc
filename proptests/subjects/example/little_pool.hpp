#pragma once

// A pool as many projects have one, with a fault that many of them have had.

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <functional>
#include <mutex>
#include <queue>
#include <thread>
#include <utility>
#include <vector>

class little_pool {
 public:
  explicit little_pool(std::size_t threads) {
    while (threads_.size() < threads) threads_.emplace_back([this] { work(); });
  }

  ~little_pool() {
    stop_ = true;  // Atomic, so surely it needs no lock?
    wake_.notify_all();
    for (std::thread& thread : threads_) thread.join();
  }

  void post(std::function<void()> job) {
    const std::lock_guard lock(mutex_);
    jobs_.push(std::move(job));
    wake_.notify_one();
  }

 private:
  void work() {
    while (true) {
      std::unique_lock lock(mutex_);
      wake_.wait(lock, [this] { return stop_ || !jobs_.empty(); });
      if (jobs_.empty()) return;
      const std::function<void()> job = std::move(jobs_.front());
      jobs_.pop();
      lock.unlock();
      job();
    }
  }

  std::mutex mutex_;
  std::condition_variable wake_;
  std::queue<std::function<void()>> jobs_;
  std::atomic<bool> stop_ = false;
  std::vector<std::thread> threads_;
};
