#pragma once

#include <map>
#include <string>
#include <vector>

#include "models/promise.hpp"
#include "models/proof/evidence.hpp"
#include "proptests/command/subcommand.hpp"

namespace tidypool::command {

/// One of the checks that `verify` runs, and a column of its table.
struct part : account {
  std::string heading{};
  /// "proved", "exhausted" or "sampled", for just the promises that this check bears on.
  std::map<model::promise, std::string> evidence{};
  /// Shown under the table, such as the bounds of what was exhausted.
  std::vector<std::string> notes{};
};

/// Whether that is proved. If the evidence falls short, it adds a finding.
bool stands(const proof::evidence&, reports::result&);

/// Each part's text, the worst of their verdicts, and a table with a row for each promise.
outcome evidence_table(const std::vector<part>&, const shared_options&);

}  // namespace tidypool::command
