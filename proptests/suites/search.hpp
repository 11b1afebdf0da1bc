#pragma once

#include <tidypool/check/explore.hpp>

#include "proptests/base/time_budget.hpp"
#include "proptests/suites/test.hpp"

namespace tidypool::suites {

/// Searches each test alone, and fills in what was found. `time` is for them all, `schedules` is
/// for each or else 0, and `jobs` tests run at once. Returns remarks on how that went.
std::vector<std::string> search_tests(std::vector<test>&, const check::settings&,
                                      const reports::time_budget& time);

/// Runs the one schedule of `settings::replay`.
void replay_test(test&, const check::settings&);

}  // namespace tidypool::suites
