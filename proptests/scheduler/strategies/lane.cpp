#include <algorithm>

#include "proptests/scheduler/strategies/strategies.hpp"

namespace tidypool::scheduler {
namespace {

// Each round of blocks ends with one of a series.
constexpr std::uint64_t round_size = 8 * block_size, plain_in_a_round = round_size - block_size;
constexpr std::uint64_t series_size = 2048;

/// How many schedules before that one are in no series.
std::uint64_t plain_before(std::uint64_t schedule) {
  return schedule / round_size * plain_in_a_round +
         std::min(schedule % round_size, plain_in_a_round);
}

}  // namespace

std::optional<std::uint64_t> lane::series_of(std::uint64_t schedule) {
  if (schedule % round_size < plain_in_a_round) return std::nullopt;
  return (schedule - plain_before(schedule)) / series_size;
}

bool lane::has(std::uint64_t schedule) const {
  return series_of(schedule).value_or(plain_before(schedule) / block_size) % count == index;
}

std::uint64_t lane::share_of(std::uint64_t end) const {
  const auto dealt = [&](std::uint64_t schedules, std::uint64_t at_a_time) {
    const std::uint64_t round = count * at_a_time, first = index * at_a_time;
    return schedules / round * at_a_time + std::clamp(schedules % round, first, first + at_a_time) -
           first;
  };
  return dealt(plain_before(end), block_size) + dealt(end - plain_before(end), series_size);
}

}  // namespace tidypool::scheduler
