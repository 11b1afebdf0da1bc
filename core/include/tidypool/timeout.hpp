#pragma once

#include <chrono>

namespace tidypool {

// Any std::chrono::duration, without overflow: one too long for nanoseconds means for ever.
class timeout : public std::chrono::nanoseconds {
 public:
  template <class Rep, class Period>
  constexpr timeout(std::chrono::duration<Rep, Period> length) : duration(saturate(length)) {}

 private:
  static constexpr duration saturate(std::chrono::duration<long double, std::nano> length) {
    constexpr auto longest = static_cast<long double>(max().count());
    if (length.count() >= longest) return max();
    if (length.count() >= 0) return std::chrono::ceil<duration>(length);
    if (length.count() > -longest) return std::chrono::floor<duration>(length);
    return min();  // Not a number ends here too.
  }
};

}  // namespace tidypool
