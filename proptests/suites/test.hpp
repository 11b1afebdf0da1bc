#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "proptests/base/render.hpp"
#include "proptests/scheduler/preload/pass_rules.hpp"

namespace tidypool::suites {

/// How to start a program.
struct command {
  std::vector<std::string> words;
  std::string folder{};
  /// Besides those that it inherits. One with no value is removed.
  std::map<std::string, std::optional<std::string>> variables{};
};

/// One test of a suite, and what has been found about it.
struct test {
  bool is_skipped() const { return !skipped.empty(); }
  bool passed() const { return !is_skipped() && found.passed(); }

  /// The framework's own.
  std::string name;
  /// It runs this test alone. A test with no words is not run.
  suites::command command{};
  scheduler::pass_rules rules{};
  /// Rust's harness may start a thread for the test, and that one does not make it threaded.
  bool has_harness_thread = false;
  /// No two tests with a lock in common run at once, and nothing runs beside a serial one.
  std::vector<std::string> locks{};
  bool is_serial = false;
  std::vector<std::string> fixtures{};

  reports::result found{};
  /// Why, in words that follow "skipped: ". If it is set, `found` says nothing.
  std::string skipped{};
  /// Its failure, or its lack of a verdict, is expected.
  bool is_known = false;
  double seconds = 0;
  /// The limit under which it was searched, which its replay needs too.
  std::uint64_t step_limit = 0;
  reports::audience reader{};
};

/// The test will not be run, and has no verdict.
inline void rule_out(test& one, std::string why) {
  one.command = {};
  one.found = reports::undecided(reports::reason::unsupported, std::move(why));
}

}  // namespace tidypool::suites
