#pragma once

// Programs for a pool, as the search over programs wants them.

#include "proptests/pools/program/contract.hpp"
#include "proptests/search/program_search.hpp"

namespace tidypool::harness {

struct program_kind {
  /// A pure function, which is called for each schedule.
  std::function<program(std::uint64_t number, const promise_names& ignored)> generate;
  /// The body of a schedule.
  std::function<void(const program&, const promise_names& ignored)> run;
  std::string (*encode)(const program&);
  std::optional<program> (*decode)(std::string_view);
  std::string (*describe)(const program&);
  std::vector<program> small_programs{};
  std::uint64_t schedules_per_program = 10;
};

/// A token also carries the promises that were ignored, so it replays with no other setting.
/// Throws std::invalid_argument if `settings::ignore` has a name that is no promise.
search::program_space space_of(const program_kind&, const check::settings&);

std::optional<program> program_of(const program_kind&, const reports::finding&);

/// Whether a short search of this program, with the failure's waivers, fails in the same way.
bool fails_alike(const program_kind&, const program&, const reports::finding&, check::settings);

}  // namespace tidypool::harness
