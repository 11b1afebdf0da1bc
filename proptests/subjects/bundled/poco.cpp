#include <Poco/Runnable.h>
#include <Poco/ThreadPool.h>

#include <list>
#include <mutex>
#include <shared_mutex>
#include <utility>

#include "proptests/subjects/bundled/bundled.hpp"

namespace tidypool::subjects {
namespace {

// Poco's pool has no queue: when every thread is busy `start` throws, which is a refusal.
class poco_pool {
 public:
  explicit poco_pool(std::size_t workers) : pool_(1, static_cast<int>(workers)) {}
  // joinAll holds the pool's mutex while it waits, so it deadlocks with a task that calls `start`.
  void join_all() { pool_.joinAll(); }
  ~poco_pool() { join_all(); }

  bool submit(std::function<void()> task) {
    pool_.start(keep(std::move(task)));
    return true;
  }

  Poco::ThreadPool& get() { return pool_; }

 private:
  struct runnable : Poco::Runnable {
    explicit runnable(std::function<void()> body) : task(std::move(body)) {}
    void run() override { task(); }
    std::function<void()> task;
  };

  runnable& keep(std::function<void()> task) {
    const std::lock_guard lock(mutex_);
    return tasks_.emplace_back(std::move(task));
  }

  std::mutex mutex_;
  std::list<runnable> tasks_;
  Poco::ThreadPool pool_;
};

// Keeps `start` and joinAll apart.
class gated_poco_pool {
 public:
  static constexpr check::contract contract{.exact_workers = true,
                                            .tasks_may_throw = true,
                                            .many_workers = true,
                                            .survives_failed_starts = true};

  explicit gated_poco_pool(std::size_t workers) : pool_(workers) {}
  ~gated_poco_pool() {
    const std::lock_guard lock(gate_);
    open_ = false;
  }

  bool submit(std::function<void()> task) {
    const std::shared_lock lock(gate_, std::try_to_lock);
    return lock && open_ && pool_.submit(std::move(task));
  }

  void wait_idle() {
    const std::lock_guard lock(gate_);
    pool_.join_all();
  }

  std::vector<check::operation> operations() {
    return {{"addCapacity(1)", [this] { pool_.get().addCapacity(1); }},
            {"collect", [this] { pool_.get().collect(); }}};
  }

 private:
  std::shared_mutex gate_;
  bool open_ = true;
  poco_pool pool_;
};

}  // namespace

std::vector<bundled_subject> poco_subjects() {
  return {{"poco", "Poco::ThreadPool", check::detail::erase<gated_poco_pool>()},
          {"poco_join_all", "Poco::ThreadPool, if a task may submit during joinAll",
           check::detail::erase<poco_pool>(), "deadlock"}};
}

}  // namespace tidypool::subjects
