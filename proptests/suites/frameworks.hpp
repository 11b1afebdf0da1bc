#pragma once

#include "proptests/suites/test.hpp"

namespace tidypool::suites {

/// Asks a test program for its tests, among those that its arguments select. Throws an
/// `input_error` if it is of no framework that is known, or lists none.
std::vector<test> tests_of_program(const std::vector<std::string>& words);

}  // namespace tidypool::suites
