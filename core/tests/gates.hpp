// What tests wait on, in place of sleeps.
#pragma once

#include <gmock/gmock.h>

#include <condition_variable>
#include <mutex>
#include <thread>
#include <tidypool/thread_pool.hpp>

namespace tidypool::test {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::ThrowsMessage;

// Threads that pass wait until it is open. Interrupts do not move them.
class gate {
 public:
  void pass() {
    std::unique_lock guard(mutex_);
    ++arrived_;
    changed_.notify_all();
    changed_.wait(guard, [this] { return open_; });
  }
  void await_arrivals(int count) {
    std::unique_lock guard(mutex_);
    changed_.wait(guard, [&] { return arrived_ >= count; });
  }
  void open() {
    const std::lock_guard guard(mutex_);
    open_ = true;
    changed_.notify_all();
  }
  auto as_task() {
    return [this] { pass(); };
  }
  auto as_factory() {
    return [this](std::function<void()> body) {
      pass();
      return std::thread(std::move(body));
    };
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  int arrived_ = 0;
  bool open_ = false;
};

// For a state that nothing announces.
inline void await(auto condition) {
  while (!condition()) std::this_thread::yield();
}

class journal {
 public:
  void add(std::string line) {
    const std::lock_guard guard(mutex_);
    lines_.push_back(std::move(line));
  }
  auto adding(const char* line) {
    return [this, line](auto&&...) { add(line); };
  }
  std::vector<std::string> lines() {
    const std::lock_guard guard(mutex_);
    return lines_;
  }

 private:
  std::mutex mutex_;
  std::vector<std::string> lines_;
};

struct no_thread {};

// A factory whose calls fail while `failing` is set.
inline auto unreliable_factory(const std::atomic<bool>& failing) {
  return [&failing](std::function<void()> body) {
    if (failing) throw no_thread();
    return std::thread(std::move(body));
  };
}

inline void nothing() {}

}  // namespace tidypool::test
