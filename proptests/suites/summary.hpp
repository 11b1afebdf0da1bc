#pragma once

// A suite's verdict, and what people read of it.

#include "proptests/suites/test.hpp"

namespace tidypool::suites {

struct suite_run {
  std::vector<test> tests;
  std::uint64_t seed = 1;
  double seconds = 0;
  bool was_interrupted = false;
};

/// A finding for each test that went wrong and is not known. Without any, it is undecided if it was
/// interrupted or if no test passed.
reports::result result_of(const suite_run&);

/// "pass", "fail", "undecided" or "skipped".
std::string_view verdict_of(const test&);

/// The summary, and then how to replay each failure.
std::string as_text(const suite_run&, const reports::result&);

/// One page, on which each failure opens to its trace.
std::string as_page(const suite_run&, const reports::result&);

}  // namespace tidypool::suites
