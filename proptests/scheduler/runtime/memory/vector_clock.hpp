#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace tidypool::scheduler {

/// A thread's own time. It goes up whenever the thread lets others learn of it.
using moment = std::uint32_t;

/// How much of each thread's work is known to someone.
class vector_clock {
 public:
  /// It happens before.
  moment ordered(unsigned thread) const {
    return thread < parts_.size() ? parts_[thread].ordered : 0;
  }
  /// No load may miss it. That is at least what is ordered: seq_cst fences add to this alone.
  moment visible(unsigned thread) const {
    return thread < parts_.size() ? parts_[thread].visible : 0;
  }

  void tick(unsigned thread) {
    if (parts_.size() <= thread) parts_.resize(thread + 1);
    parts_[thread].visible = ++parts_[thread].ordered;
  }

  void join(const vector_clock& other) {
    see(other);
    for (std::size_t index = 0; index < other.parts_.size(); ++index) {
      parts_[index].ordered = std::max(parts_[index].ordered, other.parts_[index].ordered);
    }
  }

  /// Learns what is visible, and orders nothing.
  void see(const vector_clock& other) {
    if (parts_.size() < other.parts_.size()) parts_.resize(other.parts_.size());
    for (std::size_t index = 0; index < other.parts_.size(); ++index) {
      parts_[index].visible = std::max(parts_[index].visible, other.parts_[index].visible);
    }
    fence = std::max(fence, other.fence);
  }

  /// The number of the latest seq_cst fence that is known.
  std::uint32_t fence = 0;

 private:
  struct part {
    moment ordered, visible;
  };
  std::vector<part> parts_;
};

}  // namespace tidypool::scheduler
