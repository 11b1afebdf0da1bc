#pragma once

#include <string>
#include <tidypool/check/executor.hpp>

#include "proptests/scheduler/search.hpp"

namespace tidypool::subjects {

/// `check::executor`, with all that the search knows. A failure's attachment is its history.
scheduler::result explore(const check::detail::subject&, const check::settings&,
                          const std::string& replay_command);

}  // namespace tidypool::subjects
