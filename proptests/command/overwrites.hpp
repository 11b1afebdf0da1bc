// Keeps the command from writing over what it should not, and finds the reports that it must not
// leave standing.
#pragma once

#include <string>
#include <vector>

#include "proptests/command/subcommand.hpp"

namespace tidypool::command {

/// Throws an `input_error` unless each output may be written. A regular file is replaced only if it
/// is empty or has the format of its option, and never if this run reads it or writes it otherwise.
/// The arguments have been filled in.
void refuse_overwrites(const std::vector<argument>&, const std::vector<std::string>& driver);

/// Throws an `input_error` if that is a regular file which is neither empty nor in this format.
void refuse_to_replace(const std::string& path, file_format);

/// Whether that is a regular file in this format.
bool holds(const std::string& path, file_format);

/// The value of an option, or "", in a command line that may be wrong in any way.
std::string value_in(const std::vector<std::string>& words, const std::string& option);

}  // namespace tidypool::command
