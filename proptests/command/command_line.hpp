#pragma once

#include <optional>
#include <string>
#include <vector>

#include "proptests/command/subcommand.hpp"

namespace tidypool::command {

struct invocation {
  const entry* chosen = nullptr;
  shared_options shared;
  bool json = false;
  std::string junit;
  std::string page;  // Where --html goes.
};

/// Fills in the chosen subcommand's arguments. Returns nothing once it has answered --help or
/// --version, and throws an `input_error` for wrong usage.
std::optional<invocation> parse_command_line(std::vector<std::string> words);

}  // namespace tidypool::command
