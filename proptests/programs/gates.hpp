#pragma once

#include <array>
#include <condition_variable>
#include <mutex>
#include <tidypool/this_task.hpp>

#include "proptests/programs/program.hpp"

namespace tidypool::programs {

// Where tasks wait for each other. A gate that has been opened stays open.
class gates {
 public:
  // Interruptible.
  void wait_at(int gate) {
    std::unique_lock lock(mutex_);
    this_task::wait(opened_, lock, [&] { return is_open_.at(gate); });
  }

  void open(int gate) {
    const std::lock_guard guard(mutex_);
    is_open_.at(gate) = true;
    opened_.notify_all();
  }

 private:
  std::mutex mutex_;
  std::condition_variable_any opened_;
  std::array<bool, max_gates> is_open_{};
};

}  // namespace tidypool::programs
