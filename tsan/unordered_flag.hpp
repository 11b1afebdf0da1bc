#pragma once

#include <atomic>
#include <thread>

namespace tidypool::stress {

// Puts two threads in order in time, and makes no happens-before edge between them.
class unordered_flag {
 public:
  void raise() { raised_.store(true, std::memory_order_relaxed); }
  void wait() const {
    while (!raised_.load(std::memory_order_relaxed)) std::this_thread::yield();
  }

 private:
  std::atomic<bool> raised_ = false;
};

}  // namespace tidypool::stress
