#pragma once

// A search over generated programs as well as their schedules, which shrinks both.

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "proptests/scheduler/search.hpp"

namespace tidypool::subjects {

using promise_names = std::vector<std::string>;

/// A program is a string of bytes, never empty, so that a token can carry it. A token also carries
/// the promises that were ignored, so it replays a failure with no other setting.
struct program_space {
  /// A pure function: the program with this number. It is called in each schedule.
  std::function<std::string(std::uint64_t number, const promise_names& ignored)> generate;
  /// The body of a schedule. A replayed token may hold any bytes.
  std::function<void(std::string_view program, const promise_names& ignored)> run;
  /// Programs that are one cut smaller, the boldest cut first.
  std::function<std::vector<std::string>(std::string_view program)> smaller;
  /// One line for a report.
  std::function<std::string(std::string_view program)> describe;
  /// What the exhaustive strategy searches, one after another.
  std::vector<std::string> small_programs{};
  std::uint64_t schedules_per_program = 10;
  /// Added to the numbers of a sample's programs, which begin below 2^56.
  std::uint64_t first_number = 0;
  /// As in `scheduler::job`.
  std::string replay_command{};
  /// By earlier parts of the same check, for a report to count on from.
  std::uint64_t schedules_spent = 0;
};

/// Leaves `report.checked` to the caller. Throws std::invalid_argument if `settings::ignore` has a
/// name that is no promise.
scheduler::result search_programs(const program_space&, const check::settings&);

}  // namespace tidypool::subjects
