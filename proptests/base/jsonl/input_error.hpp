#pragma once

#include <stdexcept>

namespace tidypool::jsonl {

/// Wrong usage or unreadable input. The command prints the message and exits with code 2.
class input_error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace tidypool::jsonl
