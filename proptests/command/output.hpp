#pragma once

#include <string>
#include <string_view>

#include "proptests/base/result.hpp"
#include "proptests/command/subcommand.hpp"

namespace tidypool::command {

/// A report's text, safe for a terminal. With `colour`, a verdict that begins a line has one.
std::string for_terminal(const std::string& text, bool colour);

/// Every page that tidypool draws begins so, and goes on with its verdict.
inline constexpr std::string_view page_opening =
    "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n<title>";

/// The report's text, for a run that has nothing to draw.
std::string as_plain_page(const account&);

/// What `as_json` says of a search, beyond what it says of every outcome.
nlohmann::json json_fields(const reports::result&);

/// One object on one line.
std::string as_json(const outcome&);

/// A case for each test of a suite. Otherwise each file or executor has a case for the whole run,
/// and one for each promise that was held or broken. Undecided is an error.
std::string as_junit(const outcome&, const std::string& subcommand_name);

}  // namespace tidypool::command
