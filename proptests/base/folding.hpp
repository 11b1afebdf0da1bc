#pragma once

#include <cstddef>
#include <vector>

#include "proptests/base/trace.hpp"

namespace tidypool::reports {

/// A step, or a line that stands for several.
struct shown_row {
  reports::step step;
  /// The steps of the trace that it covers.
  std::size_t first, end;
};

/// The steps that a reader needs, in about `most_rows`. An undisturbed call folds to a line, and
/// what is far from a cause or a switch to a count. A step that may have decided the failure stays.
std::vector<shown_row> folded(const trace&, std::size_t most_rows);

}  // namespace tidypool::reports
