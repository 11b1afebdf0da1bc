#pragma once

#include <optional>
#include <string>

#include "proptests/base/trace.hpp"

namespace tidypool::scheduler {

struct failed_assertion {
  reports::frame place;
  std::string words;
};

/// The first failure that a test framework, `assert` or a Rust panic has printed.
std::optional<failed_assertion> assertion_in(std::string output);

}  // namespace tidypool::scheduler
