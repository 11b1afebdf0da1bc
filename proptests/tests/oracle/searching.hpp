#pragma once

#include <string_view>

#include <tidypool/check/explore.hpp>

#include "proptests/tests/oracle/program.hpp"
#include "proptests/tests/oracle/record.hpp"

namespace tidypool::reality {

struct search_plan {
  unsigned preemptions;
  /// If set, the search stops once it has shown these.
  const outcomes* enough = nullptr;
  check::memory_model memory = check::memory_model::cpp;
  /// What the sanitizer counts before each thread's first step, though it orders nothing.
  unsigned extra_events = 0;
  /// To test the oracle itself: "orders_all" makes each step acquire all that came before, and
  /// "looks_away" hides each step's accesses.
  std::string_view planted_fault{};
};

/// An exhaustive search. If it goes wrong, it prints its report.
sighting search(const program&, const search_plan&);

/// The schedules of all searches so far.
inline std::uint64_t schedules_searched = 0;

/// No outcome of a generated program needs more.
inline constexpr unsigned ample_preemptions = 8;

}  // namespace tidypool::reality
