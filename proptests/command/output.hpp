#pragma once

#include <string>

#include "proptests/command/subcommand.hpp"

namespace tidypool::command {

/// The report's text, safe for a terminal. With `colour`, a verdict that begins a line has one.
std::string as_text(const check::report&, bool colour);

/// One object on one line.
std::string as_json(const outcome&);

/// Each suite has a case for the whole run, and one for each promise that was held or broken.
std::string as_junit(const std::vector<suite>&, const std::string& subcommand_name);

}  // namespace tidypool::command
