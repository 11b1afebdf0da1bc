// The promises of a subject's contract that show in its history.
#pragma once

#include "proptests/pools/judge/judge.hpp"

namespace tidypool::history {

// Adds `fifo` and `exact_workers`, unless they are waived, for a pool that has had that many
// workers throughout.
void judge_fixed_pool(const record& log, std::size_t workers, const settings&, judgement& found);

}  // namespace tidypool::history
