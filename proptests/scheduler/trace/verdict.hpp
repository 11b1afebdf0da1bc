#pragma once

// From what the workers did to a result and its text.

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "proptests/scheduler/search/runner.hpp"
#include "proptests/scheduler/search/strategies.hpp"

namespace tidypool::scheduler {

/// What all the workers of a search have seen.
struct totals {
  void add(const run_log&);

  std::uint64_t schedules = 0;
  std::uint64_t marks = 0;
  decltype(result::tallies) tallies{};
  unsigned modes = 0;
  bool whole_program = false;
  bool saw_second_thread = false;
  bool saw_atomics = false;
  bool saw_sanitizers_atomics = false;
  bool went_fair = false;
  /// "10,000 schedules in shard 1/2"
  std::string ran{};
};

/// A sample in which nothing failed. `how` names its strategy and seed.
result conclude_sample(const totals&, std::string_view how);

/// An exhaustive search in which nothing failed.
result conclude_exhaustive(const totals&, std::span<const coverage>, unsigned preemptions);

/// A schedule that failed or was left undecided. `origin` says where it came from.
result recount(const outcome&, const job&, std::string_view origin);

/// Adds a line at the end, or before the command that ends a failure.
void add_remark(check::report&, std::string_view line);

}  // namespace tidypool::scheduler
