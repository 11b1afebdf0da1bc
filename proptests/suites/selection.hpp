#pragma once

// Which of a suite's tests are run, and which are expected to go wrong.

#include <tidypool/check/explore.hpp>

#include "proptests/suites/test.hpp"

namespace tidypool::suites {

/// Marks the tests that the file names, and returns a remark for each line that names none. Throws
/// an `input_error` if it cannot be read.
std::vector<std::string> mark_known(const std::string& path, std::vector<test>&);

/// Keeps those in whose name the POSIX extended expression matches. Throws an `input_error` if it
/// is malformed.
void keep_matching(const std::string& pattern, std::vector<test>&);

/// The tests are dealt out in the order of their names, which every machine agrees on.
void keep_shard(check::shard, std::vector<test>&);

}  // namespace tidypool::suites
