#pragma once

#include <map>
#include <string>
#include <vector>

#include "models/promise.hpp"
#include "proptests/command/subcommand.hpp"

namespace tidypool::command {

/// One of the checks that `verify` runs, and a column of its table.
struct part {
  std::string heading{};
  check::report report;
  /// "proved", "exhausted" or "sampled", for just the promises that this check bears on.
  std::map<model::promise, std::string> evidence{};
  /// Shown under the table, such as the bounds of what was exhausted.
  std::vector<std::string> notes{};
};

/// Each part's text, the worst of their verdicts, and a table with a row for each promise.
outcome evidence_table(const std::vector<part>&, const shared_options&);

}  // namespace tidypool::command
