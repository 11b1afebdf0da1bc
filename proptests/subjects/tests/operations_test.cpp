// An operation switches no other check off.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>
#include <tidypool/check.hpp>

namespace tidypool::subjects::tests {
namespace {

enum class resize_fault { none, wakes_nobody, stays_small, stays_large, stalls_at_a_failed_start };

/// No more tasks run at once than its limit, and it starts threads as that rises.
template <resize_fault Fault, bool KeepsWorkers = true>
class limited_pool {
 public:
  static constexpr check::contract contract{
      .fifo = true, .exact_workers = true, .survives_failed_starts = true};

  explicit limited_pool(std::size_t workers) : usual_(workers) {
    try {
      resize(workers);
    } catch (...) {
      close();
      throw;
    }
  }
  ~limited_pool() { close(); }

  bool submit(std::function<void()> task) {
    const std::lock_guard held(mutex_);
    queue_.push_back(std::move(task));
    changed_.notify_all();
    return true;
  }

  std::vector<check::operation> operations() {
    const auto by_way_of = [this](std::size_t size, resize_fault stays) {
      return [=, this] {
        const std::lock_guard held(resizing_);
        resize(size);
        if (Fault != stays) resize(usual_);
      };
    };
    return {{"shrink and grow", by_way_of(1, resize_fault::stays_small), KeepsWorkers},
            {"grow and shrink", by_way_of(usual_ + 1, resize_fault::stays_large), KeepsWorkers}};
  }

 private:
  void resize(std::size_t size) {
    const std::lock_guard held(mutex_);
    if (Fault == resize_fault::stalls_at_a_failed_start) limit_ = 0;
    while (threads_.size() < size) threads_.emplace_back([this] { work(); });
    limit_ = size;
    if (Fault != resize_fault::wakes_nobody) changed_.notify_all();
  }

  void close() {
    {
      const std::lock_guard held(mutex_);
      closed_ = true;
      changed_.notify_all();
    }
    for (std::thread& each : threads_) each.join();
  }

  void work() {
    for (std::unique_lock held(mutex_);; --busy_, changed_.notify_all()) {
      changed_.wait(held, [&] { return queue_.empty() ? closed_ : busy_ < limit_; });
      if (queue_.empty()) return;
      std::function<void()> task = std::move(queue_.front());
      queue_.pop_front(), ++busy_;
      held.unlock(), task(), task = nullptr, held.lock();
    }
  }

  const std::size_t usual_;
  std::mutex resizing_, mutex_;
  std::condition_variable changed_;
  std::deque<std::function<void()>> queue_;
  std::size_t limit_ = 0, busy_ = 0;
  bool closed_ = false;
  std::vector<std::thread> threads_;
};

template <resize_fault Fault>
std::vector<std::string> broken_by() {
  const check::report found = check::executor<limited_pool<Fault>>({.schedules = 100'000});
  EXPECT_EQ(check::executor<limited_pool<Fault>>({.replay = found.token}).broken, found.broken);
  return found.broken;
}

TEST(Resize, ThatKeepsItsWorkersPasses) {
  const check::report found =
      check::executor<limited_pool<resize_fault::none>>({.schedules = 3000});
  EXPECT_TRUE(found.passed()) << found;
}

TEST(Resize, ThatDoesNotPromiseToKeepThemMayChangeThem) {
  for (const check::report& found :
       {check::executor<limited_pool<resize_fault::stays_small, false>>({.schedules = 1000}),
        check::executor<limited_pool<resize_fault::stays_large, false>>({.schedules = 1000})}) {
    EXPECT_TRUE(found.passed()) << found;
  }
}

TEST(Resize, MustWakeTheWorkersThatItAdmits) {
  EXPECT_THAT(broken_by<resize_fault::wakes_nobody>(), testing::Contains("queue_is_served"));
}

TEST(Resize, MustLeaveNoWorkerTooFew) {
  EXPECT_THAT(broken_by<resize_fault::stays_small>(), testing::Contains("queue_is_served"));
}

TEST(Resize, MustLeaveNoWorkerTooMany) {
  EXPECT_THAT(broken_by<resize_fault::stays_large>(),
              testing::Contains(testing::AnyOf("exact_workers", "fifo")));
}

TEST(Resize, MustSurviveAThreadThatCannotBeMade) {
  EXPECT_THAT(broken_by<resize_fault::stalls_at_a_failed_start>(),
              testing::Contains("survives_failed_starts"));
}

}  // namespace
}  // namespace tidypool::subjects::tests
