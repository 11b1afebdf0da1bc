#pragma once

#include <string>
#include <vector>

#include "proptests/scheduler/search.hpp"

namespace tidypool::command {

/// Searches the schedules of a whole program, with the scheduler preloaded into it. Throws an
/// `input_error` if there is no such program.
scheduler::result search_program(std::vector<std::string> words, const check::settings&);

}  // namespace tidypool::command
