#pragma once

#include <string>
#include <tidypool/check/executor.hpp>
#include <vector>

#include "proptests/subjects/program.hpp"

namespace tidypool::subjects {

/// The body of one schedule: puts a fresh pool through the program, and judges what it did.
void run_trial(const check::detail::subject&, const program&, std::vector<std::string> ignored);

}  // namespace tidypool::subjects
