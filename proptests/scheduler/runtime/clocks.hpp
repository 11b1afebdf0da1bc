#pragma once

#include <sys/time.h>

#include <array>
#include <cstdint>
#include <ctime>
#include <optional>

#include "proptests/scheduler/runtime/intent.hpp"

namespace tidypool::scheduler {

inline constexpr instant microsecond = 1'000, millisecond = 1'000'000, second = 1'000'000'000;
/// Over a century. Virtual time never gets further.
inline constexpr instant horizon = 4'000'000'000 * second;

/// What each clock shows as a schedule begins. They are whole seconds, so that the fractions are
/// the same in every run.
using epochs = std::array<std::uint32_t, 6>;

/// The real clocks, rounded up.
epochs present_epochs();

/// Whether a timed wait accepts these.
bool is_valid(const timespec*);
bool is_valid(clockid_t, const timespec*);
/// Whether a sleep does.
inline bool is_length(const timespec* time) {
  return is_valid(time) && (time == nullptr || time->tv_sec >= 0);
}

/// When that clock will show that time. A null time, or one over a century away, is `never`.
instant deadline_at(clockid_t, const timespec*);

/// When that much time will have passed.
instant deadline_after(const timespec*);

timespec as_timespec(instant);
timeval as_timeval(instant);

}  // namespace tidypool::scheduler
