#pragma once

#include <tidypool/check/report.hpp>

#include "proptests/base/result.hpp"
#include "proptests/pools/lockstep/run.hpp"

namespace tidypool::harness {

struct finding {
  harness::scenario scenario;  // It ends at the step where it fails.
  failure fault;
  std::string note{};  // How it was found, if it was generated.
};

/// What came of many scenarios against one executor.
struct tally {
  std::string executor_name;
  std::uint64_t scenarios = 0;  // The sum of the next three and of the failures.
  std::uint64_t agreed = 0;
  std::uint64_t skipped = 0;
  std::uint64_t not_reached = 0;
  std::vector<finding> failures{};
  std::optional<std::string> shortage{};  // What ran out after a failure, and so ended the run.
  bool was_interrupted = false;

  std::uint64_t cut = 0;     // Among those that agreed.
  std::uint64_t waived = 0;  // Likewise.
  std::uint64_t steps = 0;   // That agreed.
  std::uint64_t fields_compared = 0;
  std::set<field> unobserved{};
  std::map<std::string, std::string> unknown_fields{};  // Of `expect`, and where each first stands.
  std::string hollow_step{};  // Where an `expect` first has no other fields than those.
  std::map<model::promise, std::uint64_t> tested{};  // In how many scenarios it was at stake.
};

/// Unless told to keep going, `run_scenarios` stops once its failures have taken this long.
inline constexpr seconds failure_budget{20};

tally run_scenarios(const std::vector<scenario>&, executor&, const run_settings& = {},
                    bool keep_going = false);

struct sample {
  std::uint64_t seed = 1;
  std::uint64_t scenarios = 1000;
  std::chrono::milliseconds time{};  // Zero is no limit.
};

/// Runs random scenarios until one fails, and shrinks that one.
tally conform(const sample&, executor&, const run_settings& = {});

/// `source` says where the scenarios came from, as in "the recordings".
reports::result result_of(const tally&, const std::string& source,
                          const std::vector<std::string>& ignored = {});
/// The same, with the steps of its failures.
check::report report_of(const tally&, const std::string& source,
                        const std::vector<std::string>& ignored = {});

}  // namespace tidypool::harness
