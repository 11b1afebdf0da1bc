#pragma once

#include <string>
#include <vector>

#include "proptests/scheduler/preload/pass_rules.hpp"
#include "proptests/scheduler/search.hpp"

namespace tidypool::suites {

/// The file that a shell would run. Throws an `input_error` if there is none.
std::string executable_named(const std::string&);

/// Searches the schedules of a whole program, with the scheduler preloaded into it. If the usual
/// step limit is too short for it, that is raised in `how`. Throws as `executable_named` does.
reports::result search_program(const std::vector<std::string>& words, check::settings& how,
                               const scheduler::pass_rules& = {});

}  // namespace tidypool::suites
