#pragma once

#include <string>
#include <vector>

#include "proptests/command/subcommand.hpp"
#include "proptests/scheduler/search.hpp"

namespace tidypool::command {

/// The options of a search through schedules, which `explore` and `run` share.
class search_options {
 public:
  /// Those of the subcommand alone come first.
  std::vector<argument> after(std::vector<argument> own);
  /// The budget of an exhaustive search, unless the user has set one, is `exhaustive_budget`.
  check::settings settings(const shared_options&, std::uint64_t exhaustive_budget) const;

  /// `command` is what stands before the options in a line that replays a token.
  reports::audience audience(std::string command, std::string after_token = "") const;

  std::string html;
  std::uint64_t step_limit = check::settings{}.step_limit;

 private:
  std::uint64_t schedules_ = 0;
  std::string strategy_ = "mixed";
  std::uint64_t preemptions_ = check::settings{}.preemptions;
  std::string replay_;
  std::uint64_t jobs_ = 1;
  std::string shard_ = "1/1";
  bool keep_going_ = false;
  const std::uint64_t usual_patience_ = check::settings{}.patience / std::chrono::seconds(1);
  std::uint64_t patience_ = usual_patience_;
};

outcome outcome_of(const scheduler::result&, const reports::audience&, const std::string& subject);

}  // namespace tidypool::command
