#pragma once

#include "proptests/suites/test.hpp"

namespace tidypool::suites {

/// A CTest test that sets fixtures up or cleans them up. It runs once, without the scheduler.
struct fixture_step {
  suites::command command;
  std::vector<std::string> sets_up, cleans_up, needs;
};

struct cmake_build {
  std::vector<test> tests;
  std::vector<fixture_step> steps{};
};

/// Asks `ctest`, with these further arguments. Throws an `input_error` if there is no test.
cmake_build tests_of_build(const std::string& folder, const std::vector<std::string>& arguments);

/// The fixtures that these tests need are set up while it lives. A test whose fixture could not be
/// set up is ruled out.
class fixtures {
 public:
  fixtures(std::vector<fixture_step>, std::vector<test>&);
  fixtures(const fixtures&) = delete;
  fixtures& operator=(const fixtures&) = delete;
  ~fixtures();

 private:
  bool is_ready(const std::string& fixture);

  std::vector<fixture_step> steps_;
  std::map<std::string, bool> ready_;
  std::map<const fixture_step*, bool> succeeded_;
  std::vector<std::string> in_order_;
};

}  // namespace tidypool::suites
