#pragma once

// What a subject's report says beyond the search's own words.

#include <tidypool/check/executor.hpp>

#include "proptests/pools/program/contract.hpp"
#include "proptests/scheduler/search.hpp"

namespace tidypool::harness {

/// For a pass: how often each promise was put to the test, and what would add more.
std::vector<reports::section> coverage_of(const check::detail::subject&, const scheduler::result&);

/// For a failure: the promises that its program relies on, and the fields that would excuse it.
std::vector<reports::section> advice_on(const contract& relied_on, const contract& excusing);

}  // namespace tidypool::harness
