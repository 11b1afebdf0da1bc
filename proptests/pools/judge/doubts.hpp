#pragma once

#include <string>
#include <string_view>

#include "proptests/pools/judge/history.hpp"

namespace tidypool::history {

// Why a slice that seems to break this promise may be lawful, and what would settle that.
std::string doubt_about(std::string_view promise_name, const record& slice);

}  // namespace tidypool::history
