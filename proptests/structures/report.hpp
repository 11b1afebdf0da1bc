#pragma once

// What a structure's report says beyond the search's own words.

#include "proptests/base/result.hpp"
#include "proptests/structures/order.hpp"

namespace tidypool::structures {

/// On one short line.
std::string shown(const any_result&);

/// Why no order was found.
std::string in_words(const ordering&, bool was_contested);

/// The calls in a finding's trace with their results, a column a thread.
reports::section calls_in(const reports::finding&);

/// For a pass: in how many schedules each call overlapped each other.
reports::section overlaps_in(const reports::result&, const any_structure&);

}  // namespace tidypool::structures
