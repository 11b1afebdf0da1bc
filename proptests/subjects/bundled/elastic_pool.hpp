#pragma once

#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

namespace tidypool::subjects {

enum class elastic_fault { none, retire_race, undone_reservation };

/// Starts threads on demand, as the JDK's pool does, and lets them time out. Each fault is one
/// short branch, beside the code that gets it right.
template <elastic_fault Fault>
class elastic_pool {
 public:
  explicit elastic_pool(std::size_t workers) : max_workers_(workers) {}

  ~elastic_pool() {
    shutdown();
    await_termination();
    for (std::thread& thread : threads_) thread.join();
  }

  bool submit(std::function<void()> task) {
    std::unique_lock lock(mutex_);
    if (stopping_) return false;
    if (workers_ == max_workers_) {
      queue_.push_back(std::move(task));
      changed_.notify_all();
      return true;
    }
    ++workers_;  // Reserves a slot. From now on, others may queue tasks behind this worker.
    if (Fault == elastic_fault::undone_reservation) {
      // The JDK looks at the state again before it starts the thread, and backs out. Nobody is
      // left to run what was queued in between.
      lock.unlock();
      lock.lock();
      if (stopping_) {
        leave();
        return false;
      }
    }
    threads_.emplace_back([this, first = std::move(task)] {
      first();
      work();
    });
    return true;
  }

  void shutdown() {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
    changed_.notify_all();
  }

  void await_termination() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return stopping_ && workers_ == 0 && queue_.empty(); });
  }

 private:
  static constexpr std::chrono::seconds keep_alive{60};

  void work() {
    std::unique_lock lock(mutex_);
    while (true) {
      changed_.wait_for(lock, keep_alive, [this] { return stopping_ || !queue_.empty(); });
      if (queue_.empty()) break;
      const std::function<void()> task = std::move(queue_.front());
      queue_.pop_front();
      lock.unlock();
      task();
      lock.lock();
    }
    if (Fault == elastic_fault::retire_race) {
      // It has decided to go but is still counted, so a submit in the gap starts no other.
      lock.unlock();
      lock.lock();
    }
    leave();
  }

  void leave() {
    --workers_;
    changed_.notify_all();
  }

  const std::size_t max_workers_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::function<void()>> queue_;
  std::size_t workers_ = 0;
  bool stopping_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace tidypool::subjects
