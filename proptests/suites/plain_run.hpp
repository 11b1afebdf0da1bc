#pragma once

// Programs that run without the scheduler: to list their tests, or to set up a fixture.

#include <chrono>
#include <string>

#include "proptests/suites/test.hpp"

namespace tidypool::suites {

/// Gives this process the command's folder and variables. Throws an `input_error` if it cannot.
void enter(const command&);

struct plain_ending {
  bool succeeded;
  std::string output, errors;
};

/// What it leaves running is killed. Throws an `input_error` if it does not end within the limit.
plain_ending run_plainly(const command&, std::chrono::seconds limit);

/// What it leaves running lives on, as the server that a fixture starts must.
bool run_fixture(const command&);

}  // namespace tidypool::suites
