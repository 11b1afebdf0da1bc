#pragma once

#include <algorithm>
#include <chrono>

namespace tidypool::reports {

/// `settings::time`, as it runs down from the moment when this is made. Zero is no limit.
class time_budget {
 public:
  using duration = std::chrono::milliseconds;

  time_budget() = default;
  explicit time_budget(duration total)
      : total_(std::clamp<duration>(total, duration::zero(), std::chrono::years(10))),
        start_(std::chrono::steady_clock::now()) {}

  bool is_limited() const { return total_ > duration::zero(); }
  bool is_spent() const { return is_limited() && spent() >= total_; }
  duration spent() const {
    return std::chrono::floor<duration>(std::chrono::steady_clock::now() - start_);
  }

  /// That share of the rest, as the `settings::time` of a part: zero only if there is no limit.
  duration left(double share = 1) const {
    if (!is_limited()) return duration::zero();
    return std::max(std::chrono::floor<duration>((total_ - spent()) * share), duration(1));
  }

  /// A failure that comes at the last moment is still worth a second of shrinking.
  time_budget for_a_failure() const {
    return is_limited() ? time_budget(std::max<duration>(left(), std::chrono::seconds(1))) : *this;
  }

 private:
  duration total_{};
  std::chrono::steady_clock::time_point start_{};
};

}  // namespace tidypool::reports
