#pragma once

// A search over generated programs as well as their schedules, which shrinks both. A program is
// bytes, as its token holds it, and only the space knows what they mean.

#include <vector>

#include "proptests/scheduler/search.hpp"
#include "proptests/search/shrink.hpp"

namespace tidypool::search {

struct program_space {
  /// How to generate, run and describe a program.
  scheduler::job work;
  /// As for `shrink`.
  std::function<bool(const std::string&, const cut_judge<std::string>&)> any_cut;
  /// A cut is given up if this many schedules of the smaller program do not fail in the same way.
  std::function<std::uint64_t(const std::string&)> schedules_for_a_cut;
  /// What the exhaustive strategy searches, one after another.
  std::vector<std::string> small_programs{};
};

/// Replays, exhausts or samples, as the settings say.
reports::result search_programs(const program_space&, const check::settings&);

/// One part of a sample, which counts on from the part `before`. `first_number` is added to the
/// numbers of its programs, which begin below 2^56.
reports::result sample_programs(const program_space&, check::settings, std::uint64_t first_number,
                                std::uint64_t schedules, const reports::result& before = {});

}  // namespace tidypool::search
