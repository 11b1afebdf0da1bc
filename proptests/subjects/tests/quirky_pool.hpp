#pragma once

#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <deque>
#include <functional>
#include <iterator>
#include <mutex>
#include <stdexcept>
#include <thread>
#include <utility>
#include <vector>

namespace tidypool::subjects::tests {

enum class quirk {
  // Lawful.
  lifo,
  lazy_threads,
  polls,
  full_queue_refuses,
  full_queue_throws,
  full_queue_blocks,
  full_queue_runs_in_caller,
  shutdown_blocks,
  shutdown_runs_the_rest,
  joins_without_a_lock,
  // Faulty.
  runs_twice,
  runs_what_it_refused,
  accepts_after_shutdown,
  evicts_in_silence,
  one_worker_only,
  woken_only_by_keep_alive,
  polls_in_vain,
  runs_under_its_lock,
  trusts_a_wake_up,
  awaits_the_queue_alone,
  wakes_one_at_shutdown,
  wakes_one_at_termination,
  forgets_blocked_submitters,
  hands_back_too_few,
  hands_back_copies,
};

/// A pool with every operation, and one departure from the usual.
class quirky_pool {
 public:
  quirky_pool(std::size_t workers, quirk which) : workers_(workers), quirk_(which) {
    if (is(quirk::one_worker_only)) workers_ = 1;
    const std::lock_guard lock(mutex_);
    while (!is(quirk::lazy_threads) && threads_.size() < workers_) start_worker();
  }

  ~quirky_pool() {
    shutdown();
    join();
  }

  bool submit(std::function<void()> task) {
    std::unique_lock lock(mutex_);
    if (is(quirk::full_queue_blocks) || is(quirk::forgets_blocked_submitters)) {
      has_room_.wait(lock, [this] { return stopping_ || queue_.empty(); });
    }
    if (stopping_ && (!is(quirk::accepts_after_shutdown) || live_ == 0)) {
      if (is(quirk::runs_what_it_refused) && live_ > 0) queue_.push_back(std::move(task));
      return false;
    }
    if (!queue_.empty()) {
      if (is(quirk::full_queue_refuses)) return false;
      if (is(quirk::full_queue_throws)) throw std::length_error("full");
      if (is(quirk::evicts_in_silence)) queue_.pop_front();
      if (is(quirk::full_queue_runs_in_caller)) return lock.unlock(), task(), true;
    }
    queue_.push_back(std::move(task));
    if (threads_.size() < workers_) start_worker();
    if (!is(quirk::polls) && !is(quirk::woken_only_by_keep_alive)) has_work_.notify_one();
    return true;
  }

  void shutdown() {
    stop(std::unique_lock(mutex_));
    if (is(quirk::shutdown_blocks) || is(quirk::shutdown_runs_the_rest)) join();
    std::unique_lock lock(mutex_);
    while (is(quirk::shutdown_runs_the_rest) && !queue_.empty()) run_next(lock);
  }

  std::vector<std::function<void()>> shutdown_now() {
    std::unique_lock lock(mutex_);
    std::vector<std::function<void()>> unrun(queue_.begin(), queue_.end());
    if (!is(quirk::hands_back_copies)) queue_.clear();
    if (is(quirk::hands_back_too_few) && unrun.size() > 1) unrun.pop_back();
    is_idle_.notify_all();
    stop(std::move(lock));
    return unrun;
  }

  void await_termination() {
    if (is(quirk::joins_without_a_lock)) return join_threads();
    std::unique_lock lock(mutex_);
    if (is(quirk::awaits_the_queue_alone)) {
      return is_idle_.wait(lock, [this] { return queue_.empty(); });
    }
    has_ended_.wait(lock, [this] { return stopping_ && live_ == 0; });
  }

  void wait_idle() {
    std::unique_lock lock(mutex_);
    is_idle_.wait(lock, [this] { return queue_.empty() && busy_ == 0; });
  }

 private:
  bool is(quirk which) const { return quirk_ == which; }

  void start_worker() {
    ++live_;
    threads_.emplace_back([this] { work(); });
  }

  void stop(std::unique_lock<std::mutex>) {
    stopping_ = true;
    is(quirk::wakes_one_at_shutdown) ? has_work_.notify_one() : has_work_.notify_all();
    if (!is(quirk::forgets_blocked_submitters)) has_room_.notify_all();
    if (live_ == 0 && is(quirk::lazy_threads)) has_ended_.notify_all();
  }

  void join() {
    const std::lock_guard lock(join_mutex_);
    join_threads();
  }

  void join_threads() {
    for (std::thread& thread : threads_) {
      if (thread.joinable()) thread.join();
    }
  }

  void wait_for_work(std::unique_lock<std::mutex>& lock) {
    using namespace std::chrono_literals;
    while (!stopping_ && (queue_.empty() || is(quirk::polls_in_vain))) {
      if (is(quirk::polls_in_vain)) {
        lock.unlock();
        std::this_thread::sleep_for(5ms);
        lock.lock();
      } else if (is(quirk::polls)) {
        has_work_.wait_for(lock, 5ms);
      } else if (is(quirk::woken_only_by_keep_alive)) {
        has_work_.wait_for(lock, 60s);
      } else {
        has_work_.wait(lock);
      }
      if (is(quirk::trusts_a_wake_up)) return;
    }
  }

  void work() {
    std::unique_lock lock(mutex_);
    while (true) {
      wait_for_work(lock);
      if (queue_.empty() || (stopping_ && is(quirk::shutdown_runs_the_rest))) break;
      run_next(lock);
    }
    if (--live_ > 0) return;
    is(quirk::wakes_one_at_termination) ? has_ended_.notify_one() : has_ended_.notify_all();
  }

  void run_next(std::unique_lock<std::mutex>& lock) {
    if (is(quirk::lifo)) std::swap(queue_.front(), queue_.back());
    const std::function<void()> task = std::move(queue_.front());
    queue_.pop_front();
    has_room_.notify_one();
    ++busy_;
    const bool again = is(quirk::runs_twice) && busy_ == 2;
    if (!is(quirk::runs_under_its_lock)) lock.unlock();
    task();
    if (again) task();
    if (!lock) lock.lock();
    --busy_;
    is_idle_.notify_all();
  }

  std::size_t workers_;
  const quirk quirk_;
  std::mutex mutex_;
  std::condition_variable has_work_, has_room_, is_idle_, has_ended_;
  std::deque<std::function<void()>> queue_;
  std::size_t live_ = 0, busy_ = 0;
  bool stopping_ = false;
  std::mutex join_mutex_;
  std::vector<std::thread> threads_;
};

template <quirk Which>
struct with : quirky_pool {
  explicit with(std::size_t workers) : quirky_pool(workers, Which) {}
};

}  // namespace tidypool::subjects::tests
