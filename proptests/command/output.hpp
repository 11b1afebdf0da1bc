#pragma once

#include <string>
#include <string_view>

#include "proptests/base/result.hpp"
#include "proptests/command/subcommand.hpp"

namespace tidypool::command {

/// The report's text, safe for a terminal. With `colour`, a verdict that begins a line has one.
std::string as_text(const check::report&, bool colour);

/// Every page that tidypool draws begins so, and goes on with its verdict.
inline constexpr std::string_view page_opening =
    "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n<title>";

/// The report's text, for a run that has nothing to draw.
std::string as_plain_page(const check::report&);

/// One object on one line.
/// What `as_json` says of a search, beyond its report.
nlohmann::json json_fields(const reports::result&);

std::string as_json(const outcome&);

/// Each suite has a case for the whole run, and one for each promise that was held or broken.
std::string as_junit(const std::vector<suite>&, const std::string& subcommand_name);

}  // namespace tidypool::command
