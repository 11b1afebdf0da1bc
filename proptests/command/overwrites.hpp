// Keeps the command from writing over what it should not, and from leaving a stale verdict.
#pragma once

#include <string>
#include <vector>

#include "proptests/command/subcommand.hpp"

namespace tidypool::command {

/// Throws an `input_error` if an output is an input, a word of the driver's command or another
/// output, or if a report is an existing .jsonl file. The arguments have been filled in.
void refuse_overwrites(const std::vector<argument>&, const std::vector<std::string>& driver);

/// The older report that --junit names in a command line which may be wrong in any way, or "".
std::string older_junit(const std::vector<std::string>& words);

}  // namespace tidypool::command
