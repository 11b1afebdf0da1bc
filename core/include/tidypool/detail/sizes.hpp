// How a size that is not given follows the one that is. Nothing in namespace detail is public.
#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>

namespace tidypool::detail {

std::size_t available_cores() noexcept;

// The type of options::core_size: a std::size_t that knows whether it is the default.
class core_count {
 public:
  core_count() noexcept : count_(available_cores()) {}
  core_count(std::size_t count) noexcept : count_(count), is_given_(true) {}

  operator std::size_t() const noexcept { return count_; }
  bool is_given() const noexcept { return is_given_; }

 private:
  std::size_t count_;
  bool is_given_ = false;
};

// One that was never given has its default, or the other's value if it has to give way.
class size_pair {
 public:
  size_pair(core_count core, std::optional<std::size_t> max) noexcept
      : core_(core), max_(max), default_max_(std::max<std::size_t>(core, 1)) {}

  std::size_t core_size() const noexcept {
    return max_ && !core_.is_given() ? std::min<std::size_t>(core_, *max_) : std::size_t{core_};
  }
  std::size_t max_size() const noexcept {
    return max_.value_or(std::max<std::size_t>(core_, default_max_));
  }

  bool are_both_given() const noexcept { return core_.is_given() && max_; }

  size_pair with(std::optional<std::size_t> core, std::optional<std::size_t> max) const noexcept {
    size_pair changed = *this;
    if (core) changed.core_ = *core;
    if (max) changed.max_ = max;
    return changed;
  }

 private:
  core_count core_;
  std::optional<std::size_t> max_;
  std::size_t default_max_;
};

}  // namespace tidypool::detail
