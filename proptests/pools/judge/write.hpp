// A history as text.
#pragma once

#include <iosfwd>
#include <string>

#include "proptests/pools/judge/event_index.hpp"
#include "proptests/pools/judge/history.hpp"
#include "proptests/pools/judge/judge.hpp"

namespace tidypool::history {

// The JSON Lines that `tidypool check` reads.
void write_jsonl(std::ostream& out, const record& log);

// One event in a few words, such as "submit(2) -> accepted". Names are left as they are.
std::string describe(const event_index& d, moment at);

// Each finding, and under it the events that show it with their line numbers. It begins with
// PASS, FAIL or UNDECIDED.
std::string explain(const record& log, const judgement& found);

}  // namespace tidypool::history
