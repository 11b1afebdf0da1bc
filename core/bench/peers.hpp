// Each pool behind one shape: a constructor that starts `workers` threads, and post(callable).
#pragma once

#include <glib.h>
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>

#include <asio/post.hpp>
#include <asio/thread_pool.hpp>
#include <queue>
#include <thread>
#include <tidypool/thread_pool.hpp>

namespace bench {

struct ours {
  static constexpr const char* name = "tidypool";
  explicit ours(std::size_t workers) : pool({.core_size = workers}) { pool.prestart_all(); }
  void post(auto work) { pool.execute(std::move(work)); }
  tidypool::thread_pool pool;
};

class textbook {
 public:
  static constexpr const char* name = "textbook";

  explicit textbook(std::size_t workers) {
    while (threads_.size() < workers) threads_.emplace_back([this] { serve(); });
  }
  ~textbook() {
    {
      const std::lock_guard guard(mutex_);
      stopping_ = true;
    }
    changed_.notify_all();
  }

  void post(std::function<void()> work) {
    {
      const std::lock_guard guard(mutex_);
      queue_.push(std::move(work));
    }
    changed_.notify_one();
  }

 private:
  void serve() {
    for (;;) {
      std::unique_lock guard(mutex_);
      changed_.wait(guard, [this] { return stopping_ || !queue_.empty(); });
      if (queue_.empty()) return;
      const std::function<void()> work = std::move(queue_.front());
      queue_.pop();
      guard.unlock();
      work();
    }
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::queue<std::function<void()>> queue_;
  bool stopping_ = false;
  std::vector<std::jthread> threads_;
};

struct asio_pool {
  static constexpr const char* name = "asio";
  explicit asio_pool(std::size_t workers) : pool(workers) {}
  ~asio_pool() { pool.join(); }
  void post(auto work) { asio::post(pool, std::move(work)); }
  asio::thread_pool pool;
};

struct glib_pool {
  static constexpr const char* name = "GLib";
  using closure = std::function<void()>;

  explicit glib_pool(std::size_t workers)
      : pool(g_thread_pool_new(run, nullptr, static_cast<int>(workers), TRUE, nullptr)) {}
  ~glib_pool() { g_thread_pool_free(pool, FALSE, TRUE); }
  void post(closure work) const { g_thread_pool_push(pool, new closure(std::move(work)), nullptr); }
  static void run(gpointer work, gpointer /*shared*/) {
    (*std::unique_ptr<closure>(static_cast<closure*>(work)))();
  }
  GThreadPool* pool;
};

// No slot is kept for the caller, which only enqueues. Finalizing ends the threads, which are
// shared by the process and would otherwise disturb the next measurement.
class tbb_arena {
 public:
  static constexpr const char* name = "oneTBB";

  explicit tbb_arena(std::size_t workers)
      : limit_(tbb::global_control::max_allowed_parallelism, workers + 1),
        arena_(static_cast<int>(workers), 0) {
    arena_.initialize();
  }
  ~tbb_arena() {
    arena_.terminate();
    tbb::finalize(scheduler_);
  }
  void post(auto work) { arena_.enqueue(std::move(work)); }

 private:
  tbb::global_control limit_;
  tbb::task_scheduler_handle scheduler_{tbb::attach{}};
  tbb::task_arena arena_;
};

}  // namespace bench
