#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <stdexcept>
#include <thread>

namespace bench {

// Counts the tasks that ran. Each thread has a cache line, so that counting is not what is timed.
class tally {
 public:
  void add() {
    static thread_local std::uint64_t joined = 0;
    static thread_local std::atomic<std::size_t>* mine = nullptr;
    if (joined != number_) {
      joined = number_;
      mine = &lines_.at(lines_used_++).count;
    }
    mine->store(mine->load(std::memory_order_relaxed) + 1, std::memory_order_release);
  }

  // Sleeps between looks, to leave the cores to the pool.
  void await(std::size_t expected) const {
    while (sum() < expected) std::this_thread::sleep_for(std::chrono::microseconds(100));
    if (sum() != expected) throw std::logic_error("more tasks ran than were posted");
  }

 private:
  struct alignas(64) line {
    std::atomic<std::size_t> count = 0;
  };

  std::size_t sum() const {
    std::size_t total = 0;
    for (const line& each : lines_) total += each.count;
    return total;
  }

  static inline std::uint64_t made = 0;
  const std::uint64_t number_ = ++made;
  std::atomic<std::size_t> lines_used_ = 0;
  std::array<line, 128> lines_;
};

}  // namespace bench
