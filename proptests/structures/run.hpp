#pragma once

#include "proptests/base/kinds.hpp"
#include "proptests/structures/program.hpp"

namespace tidypool::structures {

/// The tally of the schedules in which calls of these two kinds overlapped.
constexpr unsigned overlap_tally(unsigned one, unsigned other) {
  return one < other ? overlap_tally(other, one) : one * (one + 1) / 2 + other;
}
static_assert(overlap_tally(most_kinds - 1, most_kinds - 1) < reports::tally_count);

/// The body of one schedule: puts a fresh subject through the program, and judges what it did.
/// Calls that go round for `longest_spin` steps are stuck for good.
///
/// The trace has a call for the constructor, and then one for each call that is made. A failure's
/// attachment has a byte for each call that is to blame: its place among those, from 0.
void run_program(const any_structure&, std::string_view bytes, std::uint64_t longest_spin);

}  // namespace tidypool::structures
