// What `check` and `stress` both say of histories.
#pragma once

#include "proptests/command/subcommand.hpp"
#include "proptests/pools/judge/judge.hpp"

namespace tidypool::command {

/// A list of {"promise", "what", "lines"}, with "doubt" where a slice leaves one.
nlohmann::json findings_json(const history::record&, const std::vector<history::finding>&);

/// Adds what the judgement found broken, or else why it has no verdict.
void add_findings(const history::judgement&, reports::result& into);

/// The lines that say what a pass covers, and what it does not.
std::string scope_of(const reports::result&);

}  // namespace tidypool::command
