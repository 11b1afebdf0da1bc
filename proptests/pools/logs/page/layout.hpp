// Which part of a history the page shows, and where. Time runs to the right, a column an event.
#pragma once

#include <string>
#include <vector>

#include "proptests/pools/judge/event_index.hpp"
#include "proptests/pools/judge/judge.hpp"

namespace tidypool::history {

// A call or a task's run.
struct bar {
  moment from, to;  // `to` is `never` if the log ends first.
  std::size_t row;  // How many bars of its lane it lies within.
};

struct lane {
  id thread;
  std::size_t rows = 1;
  std::vector<bar> bars = {};
};

struct layout {
  layout(const event_index& d, const std::vector<finding>& findings);

  // An event that is not shown falls in the gap that stands for it; `never` in the last column.
  std::size_t column_of(moment at) const;
  bool is_evidence(moment at) const { return std::ranges::binary_search(evidence, at); }

  struct column {
    moment first;
    moment skipped;  // Not 0: the column is a gap, for this many events.
  };
  std::vector<moment> evidence;  // Ascending.
  std::vector<column> columns;
  std::vector<lane> lanes;  // One for each thread that has an event in a column.
};

}  // namespace tidypool::history
