#pragma once

#include <string>
#include <vector>

#include "proptests/command/subcommand.hpp"
#include "proptests/scheduler/search.hpp"

namespace tidypool::command {

/// --time, for any search.
class time_option {
 public:
  command::argument argument() { return {"--time", &text_, "A budget of real time", "SECONDS"}; }
  /// Zero if there is no limit.
  std::chrono::milliseconds value(const shared_options&) const;
  /// How many to run: with a time there is no other limit, unless the user has set `count_option`.
  std::uint64_t most(std::uint64_t count, const std::string& count_option,
                     const shared_options&) const;

 private:
  std::string text_;
};

/// The options of a search through schedules, which `explore` and `run` share.
class search_options {
 public:
  /// Those of the subcommand alone come first.
  std::vector<argument> after(std::vector<argument> own);
  /// `schedules` is 0 unless the user has set it.
  check::settings settings(const shared_options&) const;

  /// `command` is what stands before the options in a line that replays a token.
  reports::audience audience(std::string command, std::string after_token = "",
                             std::uint64_t raised_step_limit = 0) const;

  std::string html;

 private:
  std::uint64_t step_limit_ = check::settings{}.step_limit;
  time_option time_;
  std::uint64_t schedules_ = 0;
  std::string strategy_ = "mixed";
  std::string preemptions_ = std::to_string(check::settings{}.preemptions);
  std::string replay_;
  std::uint64_t jobs_ = 1;
  std::string shard_ = "1/1";
  bool keep_going_ = false, no_inline_atomics_ = false;
  const std::uint64_t usual_patience_ = check::settings{}.patience / std::chrono::seconds(1);
  std::uint64_t patience_ = usual_patience_;
};

/// Fills in `schedules` if it is 0. With a time there is no other limit.
check::settings with_budget(check::settings, std::uint64_t exhaustive_budget);

outcome outcome_of(const scheduler::result&, const reports::audience&, const std::string& subject);

}  // namespace tidypool::command
