#pragma once

#include <memory>

#include "proptests/command/subcommand.hpp"
#include "proptests/pools/lockstep/campaign.hpp"

namespace tidypool::command {

/// What the subcommands that take a driver have in common.
class lockstep_options {
 public:
  /// Adds --settle and --timeout.
  std::vector<argument> after(std::vector<argument> own);
  argument timeout() { return {"--timeout", &timeout_, "How long to wait for a reply", "SECONDS"}; }

  harness::run_settings settings(const shared_options&) const;

  /// The driver if there is one, and otherwise the shipped pool.
  std::unique_ptr<harness::executor> executor(const shared_options&) const;

 private:
  double settle_ = harness::run_settings().settle.count();
  double timeout_ = harness::run_settings().timeout.count();
};

/// `source` says where the scenarios came from, as in "the recordings".
account account_of(const harness::tally&, const std::string& source, const shared_options&);
nlohmann::json fields_of(const harness::tally&);

}  // namespace tidypool::command
