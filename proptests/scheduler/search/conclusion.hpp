#pragma once

// What a search can say if nothing failed.

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "proptests/scheduler/search/runner.hpp"
#include "proptests/scheduler/strategies/strategies.hpp"

namespace tidypool::scheduler {

/// What all the workers of a search have seen.
struct totals {
  void add(const run_log&);

  result counted{};
  std::uint64_t ended = 0;  // Schedules that ran to their end, and passed.
  unsigned modes = 0;
  bool brief_waits_end_early = false;
  bool saw_second_thread = false;
  bool saw_atomics = false;
  bool saw_plain_accesses = false;
  bool saw_sanitizers_atomics = false;
  bool missed_instructions = false;
  bool left_out_instructions = false;
  bool went_fair = false;
  unseen_log unseen{};
  /// "10,000 schedules in shard 1/2"
  std::string ran{};
};

/// A sample in which nothing failed. `how` names its strategy and seed.
result conclude_sample(const totals&, std::string_view how);

/// An exhaustive search in which nothing failed.
result conclude_exhaustive(const totals&, std::span<const coverage>, const check::settings&);

/// A whole program that ran with no second thread.
result conclude_alone();

}  // namespace tidypool::scheduler
