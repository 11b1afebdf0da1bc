#pragma once

#include <optional>
#include <tidypool/check/report.hpp>

#include "proptests/pools/program/program.hpp"

namespace tidypool::harness {

// Both the program and the report's schedule are shrunk.
struct counterexample {
  program script;
  check::report report;
};

// RapidCheck generates programs, and the scheduler interleaves each, for that many schedules in
// all. RC_PARAMS overrides the seed and the number of programs.
std::optional<counterexample> check_property(std::uint64_t schedules);

}  // namespace tidypool::harness
