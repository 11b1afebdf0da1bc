#pragma once

// A search over generated programs as well as their schedules, which shrinks both.

#include "proptests/pools/program/contract.hpp"
#include "proptests/scheduler/search.hpp"

namespace tidypool::harness {

/// A token carries its program, or the program's number. It also carries the promises that were
/// ignored, so it replays a failure with no other setting.
struct program_space {
  /// A pure function, which is called in each schedule.
  std::function<program(std::uint64_t number, const promise_names& ignored)> generate;
  /// The body of a schedule.
  std::function<void(const program&, const promise_names& ignored)> run;
  std::string (*encode)(const program&);
  std::optional<program> (*decode)(std::string_view);
  std::string (*describe)(const program&);
  /// What the exhaustive strategy searches, one after another.
  std::vector<program> small_programs{};
  std::uint64_t schedules_per_program = 10;
  std::string replay_command{};
};

/// Throws std::invalid_argument if `settings::ignore` has a name that is no promise.
scheduler::result search_programs(const program_space&, const check::settings&);

/// What a pass says after its first line, such as that atomics were not seen.
std::string caveats_of(const scheduler::result&);

/// The program of the schedule that the result's token names.
std::optional<program> program_of(const program_space&, const scheduler::result&);

/// One part of a sample, which counts on from the part `before`. `first_number` is added to the
/// numbers of its programs, which begin below 2^56.
scheduler::result sample_programs(const program_space&, check::settings, std::uint64_t first_number,
                                  std::uint64_t schedules, const scheduler::result& before);

}  // namespace tidypool::harness
