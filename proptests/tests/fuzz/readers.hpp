// Each function gives any bytes to one reader, and what it accepts to the code that follows it.
// Refusing them with a jsonl::input_error is fine. Any other exception is a finding.
#pragma once

#include <algorithm>
#include <stdexcept>
#include <string_view>

namespace tidypool::fuzz {

void read_scenario(std::string_view text);
void read_driver(std::string_view text);  // A scenario's line, a hello, and then the replies.
void read_history(std::string_view text);
void read_token(std::string_view text);

// The history reader with a fault behind it, which no seed reaches.
void read_planted(std::string_view text);

inline void require(bool holds, const char* what) {
  if (!holds) throw std::logic_error(what);
}

inline void require_printable(std::string_view report) {
  require(std::ranges::none_of(report, [](unsigned char c) { return c < ' ' && c != '\n'; }),
          "a report has no control character");
}

}  // namespace tidypool::fuzz
