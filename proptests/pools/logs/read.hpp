// Reads a history from JSON Lines.
#pragma once

#include "proptests/base/jsonl/reader.hpp"
#include "proptests/pools/judge/history.hpp"

namespace tidypool::history {

inline constexpr std::uint64_t max_lines = 1'000'000'000;

// Throws jsonl::input_error, naming the line and the field. That events belong together, a return
// with its call for one, is for the judge to find.
record read_jsonl(jsonl::reader& input);

// The same for a log that may begin and end anywhere, in mid-line too.
record read_slice(jsonl::reader& input);

// The same for events that come as a list, with no first line.
record read_events(const jsonl::value& list);

}  // namespace tidypool::history
