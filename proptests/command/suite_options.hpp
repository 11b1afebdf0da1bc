#pragma once

#include "proptests/command/search_options.hpp"
#include "proptests/suites/summary.hpp"

namespace tidypool::command {

/// `run --each` and `run --ctest`.
class suite_options {
 public:
  /// Gives the line that replays a token, from the words that follow it and the step limit.
  using audience_maker = std::function<reports::audience(const std::string&, std::uint64_t)>;

  std::vector<argument> arguments();
  /// Whether a suite was asked for. Throws an `input_error` for options that do not go together.
  bool are_in_use(const shared_options&) const;
  outcome run(const shared_options&, const check::settings&, const audience_maker&,
              const std::string& page) const;

 private:
  reports::result search(const shared_options&, const check::settings&, suites::suite_run&) const;
  void choose_among(std::vector<suites::test>&, const shared_options&,
                    const check::settings&) const;
  reports::audience audience_for(const suites::test&, const shared_options&,
                                 const audience_maker&) const;

  bool each_ = false, list_ = false;
  std::string build_, pattern_, only_, known_;
};

}  // namespace tidypool::command
