#pragma once

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <exception>
#include <memory>
#include <mutex>
#include <thread>
#include <tidypool/check.hpp>
#include <utility>

namespace tidypool::subjects::tests {

/// With none of these, the pool keeps every promise that a contract can make.
struct traits {
  // Lawful, under some contract.
  bool lanes = false, blocks = false, checks_submitter = false, drops = false, detaches = false;
  bool rethrows = false, checks_waiter = false, never_refuses = false, checks_destructor = false;
  // Faulty.
  bool loses_wake_up = false, shutdown_drops = false, leaves_running = false, lifo = false;
  bool spare_worker = false, dies_of_error = false, releases_late = false, releases_locked = false;
  bool joins_unlocked = false, counts_failed_start = false, pause_loses_wake_up = false;
  std::size_t most_workers = 99, ring = 0;
};

/// Starts its workers on demand. `pause` lets the running tasks end, and then goes on.
class contract_pool {
 public:
  contract_pool(std::size_t workers, traits chosen)
      : s_(std::make_shared<state>(chosen,
                                   std::min(workers + chosen.spare_worker, chosen.most_workers))) {}

  ~contract_pool() noexcept(false) {
    std::unique_lock lock(s_->mutex);
    s_->is_dying = true;
    if (s_->is.drops) s_->drop(lock);
    if (!s_->is.detaches) {
      lock.unlock();
      shutdown();
      lock.lock();
    }
    s_->changed.wait(lock,
                     [&] { return s_->queued() == 0 && (s_->busy == 0 || s_->is.leaves_running); });
    rethrow();
  }

  bool submit(std::function<void()> task) {
    check::require(!s_->is.checks_submitter || std::this_thread::get_id() == maker_);
    std::unique_lock lock(s_->mutex);
    auto& lane = s_->lane(turn_++ % s_->workers);
    s_->changed.wait(lock, [&] { return !s_->is.blocks || s_->closed || lane.empty(); });
    check::require(!s_->is.checks_destructor || !s_->is_dying);
    if (s_->closed) return s_->is.never_refuses && !s_->is_dying;
    while (started_ < (s_->is.lanes ? s_->workers : std::min(s_->workers, turn_))) start_worker();
    if (s_->is.ring != 0 && lane.size() == s_->is.ring) lane.pop_front();
    lane.insert(s_->is.lifo ? lane.begin() : lane.end(), std::move(task));
    s_->is.loses_wake_up ? s_->changed.notify_one() : s_->changed.notify_all();
    return true;
  }

  void shutdown() {
    check::require(!s_->is.checks_waiter || std::this_thread::get_id() == maker_);
    {
      const std::lock_guard lock(s_->mutex);
      s_->closed = true;
      s_->changed.notify_all();
    }
    std::unique_lock joining(join_mutex_, std::defer_lock);
    if (!s_->is.joins_unlocked) joining.lock();
    for (std::thread& each : threads_) {
      if (each.joinable()) each.join();
    }
  }

  void wait_idle() {
    check::require(!s_->is.checks_waiter || std::this_thread::get_id() == maker_);
    std::unique_lock lock(s_->mutex);
    s_->changed.wait(lock, [&] { return s_->queued() + s_->busy == 0; });
    rethrow();
  }

  void pause() {
    std::unique_lock lock(s_->mutex);
    ++s_->pauses;
    s_->changed.wait(lock, [&] { return s_->busy == 0; });
    --s_->pauses;
    if (!s_->is.pause_loses_wake_up) s_->changed.notify_all();
  }

 private:
  using queue = std::deque<std::function<void()>>;

  struct state {
    state(traits chosen, std::size_t size)
        : is(chosen), workers(size), lanes(is.lanes ? size : 1) {}

    queue& lane(std::size_t worker) { return lanes[worker % lanes.size()]; }

    std::size_t queued() const {
      std::size_t all = 0;
      for (const queue& each : lanes) all += each.size();
      return all;
    }

    void drop(std::unique_lock<std::mutex>& lock) {
      std::vector<queue> unrun(lanes.size());
      std::ranges::swap_ranges(unrun, lanes);
      changed.notify_all();
      lock.unlock(), unrun.clear(), lock.lock();
    }

    void work(queue& own) {
      std::unique_lock lock(mutex);
      while (true) {
        changed.wait(lock, [&] { return closed || (!own.empty() && pauses == 0); });
        if (own.empty() || (closed && is.shutdown_drops)) return;
        if (!run_next(own, lock) && is.dies_of_error) return;
      }
    }

    bool run_next(queue& own, std::unique_lock<std::mutex>& lock) {
      std::function<void()> task = std::move(own.front());
      own.pop_front(), ++busy;
      if (is.blocks) changed.notify_all();
      lock.unlock();
      std::exception_ptr thrown;
      try {
        task();
      } catch (...) {
        thrown = std::current_exception();
      }
      if (!is.releases_late && !is.releases_locked) task = nullptr;
      lock.lock();
      if (thrown) error = thrown;
      --busy;
      changed.notify_all();
      if (is.releases_late) lock.unlock(), task = nullptr, lock.lock();
      return !thrown;
    }

    const traits is;
    const std::size_t workers;
    std::mutex mutex;
    std::condition_variable changed;
    std::vector<queue> lanes;
    std::size_t busy = 0, pauses = 0;
    bool closed = false, is_dying = false;
    std::exception_ptr error;
  };

  void start_worker() {
    const std::size_t own = started_;
    if (s_->is.counts_failed_start) ++started_;
    threads_.emplace_back([s = s_, own] { s->work(s->lane(own)); });
    started_ = own + 1;
    if (s_->is.detaches) threads_.back().detach();
  }

  void rethrow() const {
    if (s_->is.rethrows && s_->error) std::rethrow_exception(std::exchange(s_->error, nullptr));
  }

  const std::shared_ptr<state> s_;
  const std::thread::id maker_ = std::this_thread::get_id();
  std::size_t turn_ = 0, started_ = 0;
  std::mutex join_mutex_;
  std::vector<std::thread> threads_;
};

}  // namespace tidypool::subjects::tests
