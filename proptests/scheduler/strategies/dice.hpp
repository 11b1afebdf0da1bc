#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>

#include "proptests/scheduler/runtime/choice.hpp"

namespace tidypool::scheduler {

/// The same numbers on every platform, which the standard's distributions do not promise.
class dice {
 public:
  explicit dice(std::uint64_t seed = 0) : seed_(seed) {}

  std::uint64_t below(std::uint64_t limit) {
    const std::uint64_t bits = mix(++rolls_, seed_);
    return limit >> 32 != 0 ? bits % limit : (bits >> 32) * limit >> 32;
  }
  bool one_in(std::uint64_t odds) { return odds != 0 && below(odds) == 0; }

  std::uint64_t among(std::initializer_list<std::uint64_t> values) {
    return values.begin()[below(values.size())];
  }

  /// The index of an option of that kind, each as likely as any other.
  std::optional<std::size_t> option_that(move how, std::span<const option> options) {
    const auto count = static_cast<std::uint64_t>(std::ranges::count(options, how, &option::how));
    if (count == 0) return std::nullopt;
    std::uint64_t skip = below(count);
    for (std::size_t index = 0;; ++index) {
      if (options[index].how == how && skip-- == 0) return index;
    }
  }

 private:
  std::uint64_t seed_;
  std::uint64_t rolls_ = 0;
};

}  // namespace tidypool::scheduler
