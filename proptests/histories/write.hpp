// A history as text.
#pragma once

#include <iosfwd>
#include <string>

#include "proptests/histories/history.hpp"
#include "proptests/histories/judge.hpp"

namespace tidypool::history {

// The JSON Lines that `tidypool check` reads.
void write_jsonl(std::ostream& out, const record& log);

// Each finding, and under it the events that show it with their line numbers.
std::string explain(const record& log, const judgement& found);

}  // namespace tidypool::history
