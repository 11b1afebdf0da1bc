#pragma once

// Faults that hide among many threads that do the same. They take tidypool_instrument's MEMORY.

#include <cstdint>
#include <functional>
#include <mutex>
#include <thread>
#include <tidypool/check.hpp>
#include <vector>

#include "proptests/scheduler/search.hpp"

namespace tidypool::scheduler {

template <class Write, class Read>
void writers_then_a_reader(unsigned threads, Write write, Read read) {
  std::vector<std::jthread> all;
  all.reserve(threads);
  while (all.size() + 1 < threads) all.emplace_back(write);
  all.emplace_back(read);
}

/// The reader must come between one writer's two stores, and before every other's second.
inline void reorder(unsigned threads) {
  volatile int first = 0, second = 0;
  writers_then_a_reader(
      threads,
      [&] {
        first = 1;
        second = -1;
      },
      [&] { check::require((first == 0 && second == 0) || (first == 1 && second == -1)); });
}

/// The same, with each value under a lock of its own.
inline void two_stages(unsigned threads) {
  std::mutex mutexes[2];
  int values[2] = {};
  const auto add = [&](int stage, int amount) {
    const std::lock_guard held(mutexes[stage]);
    return values[stage] |= amount;
  };
  writers_then_a_reader(
      threads, [&] { add(0, 1), add(1, 1); },
      [&] { check::require(add(0, 0) == 0 || add(1, 0) == 1); });
}

/// Over seeds 1 to 20. A seed that finds nothing counts as its whole budget.
inline std::uint64_t mean_schedules(const std::function<check::report(check::settings)>& search) {
  constexpr std::uint64_t seeds = 20;
  std::uint64_t sum = 0;
  for (std::uint64_t seed = 1; seed <= seeds; ++seed) {
    sum += search({.seed = seed, .shrink = false}).schedules;
  }
  return (sum + seeds / 2) / seeds;
}

inline std::uint64_t mean_schedules(void (*shape)(unsigned), unsigned threads) {
  return mean_schedules([&](check::settings how) {
    how.ignore = {"data_race"};
    return as_report(
        search({.body = [&](std::string_view) { shape(threads); }, .shows_places = false}, how));
  });
}

}  // namespace tidypool::scheduler
