#pragma once

#include <unistd.h>

#include <random>

#include "proptests/tests/oracle/program.hpp"

namespace tidypool::reality {

/// Runs it once, with a random delay or none before each step.
inline std::uint64_t run_on_real_threads(const program& code, std::uint64_t seed) {
  std::vector<std::minstd_rand> dice;
  for (std::mt19937_64 seeds(seed); dice.size() < code.threads.size();) dice.emplace_back(seeds());
  return code.run([&](std::size_t thread, const step& next, actor& self) {
    if (dice[thread]() % 3 == 0) usleep(dice[thread]() % 100);
    next.act(self);
  });
}

inline constexpr std::uint64_t real_runs = 6;

}  // namespace tidypool::reality
