#pragma once

// From what the child processes did to a result and its text.

#include <cstdint>
#include <span>
#include <string_view>

#include "proptests/scheduler/driver/outcome.hpp"

namespace tidypool::scheduler {

/// A search that no schedule cut short.
result conclude(std::span<const ledger* const>, const check::settings&);

/// A schedule that failed or was left undecided. `origin` says where it came from.
result recount(const outcome&, const job&, std::string_view origin);

}  // namespace tidypool::scheduler
