// `tidypool stress`: many rounds, and a failure confirmed and shrunk.
#pragma once

#include <set>

#include "proptests/pools/stress/round.hpp"

namespace tidypool::harness {

struct stress_settings {
  std::uint64_t rounds = 1'000;
  std::uint64_t seed = 1;
  seconds timeout = default_timeout;
  history::settings judging{};
  std::chrono::milliseconds time{};  // Zero is no limit.
};

struct race_failure {
  round_result shown;
  std::size_t calls_at_first = 0, delays_at_first = 0;  // Before it was shrunk.
  std::uint64_t reruns = 0, recurred = 0;
};

struct stress_tally {
  std::uint64_t rounds = 0;  // Without those that confirm or shrink.
  std::uint64_t programs = 0;
  std::uint64_t points = 0;
  std::uint64_t slow = 0;  // Rounds that ran out of time, and did not when given more.
  bool accepted_a_task = false;
  std::set<std::string_view> checked{};
  std::optional<race_failure> failure{};    // It was in the last round.
  std::optional<round_result> undecided{};  // The first such.
};

/// Runs random programs, each with several choices of delays, until one fails.
stress_tally stress(driver_executor&, const stress_settings&);

/// Runs one race until it fails.
stress_tally stress(driver_executor&, const stress_settings&, const race&);

}  // namespace tidypool::harness
