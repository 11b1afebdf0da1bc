// With MEMORY, a pool is held to its edges, even if it has no race of its own.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <atomic>
#include <thread>
#include <tidypool/check.hpp>

#include "proptests/scheduler/runtime/body.hpp"

namespace tidypool::subjects::tests {
namespace {

enum class weak_edge { none, wait_idle, await_termination, destructor };
weak_edge too_weak;

/// A detached thread for each task, and a count of those that have yet to end.
class counting_pool {
 public:
  static constexpr check::contract contract{.owner_waits = true, .no_submit_after_shutdown = true};

  explicit counting_pool(std::size_t) {}
  ~counting_pool() { wait(weak_edge::destructor); }

  bool submit(std::function<void()> task) {
    open_->fetch_add(1, std::memory_order_relaxed);
    std::thread([open = open_, task = std::move(task)] {
      task();
      open->fetch_sub(1, std::memory_order_release);
    }).detach();
    return true;
  }
  void shutdown() {}
  void wait_idle() { wait(weak_edge::wait_idle); }
  void await_termination() { wait(weak_edge::await_termination); }

 private:
  void wait(weak_edge which) {
    const auto how = which == too_weak ? std::memory_order_relaxed : std::memory_order_acquire;
    while (open_->load(how) != 0) std::this_thread::yield();
  }

  // It outlives the pool. A shared_ptr's count would make edges of its own.
  static inline std::atomic<int> open_tasks = 0;
  std::atomic<int>* const open_ = &open_tasks;
};

check::report with_weak(weak_edge which, const check::settings& how) {
  too_weak = which;
  return check::executor<counting_pool>(how);
}

TEST(Edge, FromATaskToEachWaitIsRequired) {
  for (const auto& [which, wait] : {std::pair(weak_edge::wait_idle, "wait_idle"),
                                    {weak_edge::await_termination, "await_termination"},
                                    {weak_edge::destructor, "destructor"}}) {
    const check::report found = with_weak(which, {});
    EXPECT_THAT(found.broken, testing::Contains("data_race")) << found;
    EXPECT_THAT(found.text, testing::ContainsRegex(std::string("return of[the \n]+") + wait));
    EXPECT_EQ(with_weak(which, {.replay = found.token}).broken, found.broken);
  }
}

TEST(Edge, ThatIsThereOrWaivedPasses) {
  const check::report sound = with_weak(weak_edge::none, {.schedules = 1000});
  EXPECT_TRUE(sound.passed()) << sound;
  const check::report waived =
      with_weak(weak_edge::wait_idle, {.schedules = 300, .ignore = {"data_race"}});
  EXPECT_TRUE(waived.passed()) << waived;
}

/// One worker, and a slot for one task. Nothing watches the task's own bytes.
template <std::memory_order Publish>
class slot_pool {
 public:
  static constexpr check::contract contract{.one_submitter = true, .per_worker_queues = true};

  explicit slot_pool(std::size_t) {}
  ~slot_pool() { closed_ = true, worker_.join(); }

  bool submit(std::function<void()> task) {
    if (slot_.load() != nullptr) return false;
    slot_.store(hidden([&] { return new std::function<void()>(std::move(task)); }), Publish);
    return true;
  }

 private:
  static auto hidden(const auto& action) {
    const scheduler::bookkeeping scope(&too_weak);
    return action();
  }

  void work() {
    for (bool is_last = false; !is_last; std::this_thread::yield()) {
      is_last = closed_;
      if (auto* const task = slot_.exchange(nullptr)) (*task)();
    }
  }

  std::atomic<std::function<void()>*> slot_ = nullptr;
  std::atomic<bool> closed_ = false;
  std::thread worker_{[this] { work(); }};
};

TEST(Edge, FromASubmitToItsTaskIsRequired) {
  const check::report found = check::executor<slot_pool<std::memory_order_relaxed>>();
  EXPECT_THAT(found.broken, testing::ElementsAre("data_race")) << found;
  const check::report sound =
      check::executor<slot_pool<std::memory_order_release>>({.schedules = 500});
  EXPECT_TRUE(sound.passed()) << sound;
}

}  // namespace
}  // namespace tidypool::subjects::tests
