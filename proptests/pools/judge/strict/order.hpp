// The search for one order of a history's calls that the model allows.
#pragma once

#include "proptests/pools/judge/event_index.hpp"
#include "proptests/pools/judge/judge.hpp"

namespace tidypool::history {

// Each step looks at every open call, so a history with more than this is left undecided.
inline constexpr std::size_t max_open_calls = 2'000;

// Adds to `found`: a breach if there is no such order, a debt if the budget ends first.
void judge_order(const event_index& d, const settings& how, judgement& found);

}  // namespace tidypool::history
