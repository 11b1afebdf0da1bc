// The promises of a subject's contract that show in its history.
#pragma once

#include <span>

#include "proptests/pools/judge/judge.hpp"

namespace tidypool::history {

// The events from `first` up to `end`, and the tasks that are submitted among them.
struct period {
  std::size_t first, end;
};

// Adds `fifo` and `exact_workers`, unless they are waived, for the periods in which the pool had
// that many workers.
void judge_fixed_pool(const record& log, std::span<const period>, std::size_t workers,
                      const settings&, judgement& found);

}  // namespace tidypool::history
