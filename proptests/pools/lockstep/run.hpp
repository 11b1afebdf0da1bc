#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "proptests/pools/executor/executor.hpp"
#include "proptests/pools/lockstep/observations.hpp"

namespace tidypool::harness {

struct run_settings {
  seconds settle{2};  // How long a reply that differs may take to come right.
  seconds timeout = default_timeout;
  std::vector<std::string> ignore{};
};

struct failure {
  std::size_t step_number = 0;  // From 1; 0 is the making of the pool.
  /// Promise names, "assertion" for a difference that breaks none, or a breakdown's kind.
  std::vector<std::string> broken{};
  observation expected{};
  observation seen{};
  std::string trouble{};  // What a breakdown said. Empty for a difference.
};

enum class run_end {
  agreed,
  cut,      // Agreed up to a step that the executor excludes.
  waived,   // Agreed up to a step that breaks only ignored promises.
  skipped,  // The executor excludes its config or its first step.
  failed,
};

struct run_result {
  run_end end = run_end::agreed;
  std::size_t steps_agreed = 0;
  std::optional<failure> fault{};
  std::set<field> unobserved{};  // Expected, but left out of a reply.
  promise_set tested{};
  std::size_t fields_compared = 0;
};

/// The fields that both have, with different values.
std::vector<field> differences(const observation& expected, const observation& seen);

/// Runs a scenario in lock step, as far as the executor's abilities go.
run_result run(const scenario&, executor&, const run_settings& = {});

}  // namespace tidypool::harness
