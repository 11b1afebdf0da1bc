#pragma once

#include <string>
#include <tidypool/check/report.hpp>
#include <vector>

namespace tidypool::text {

/// "PASS", "FAIL" or "UNDECIDED".
std::string verdict_word(check::verdict);

/// A failure is worse than no verdict, and that is worse than a pass.
check::verdict worse(check::verdict, check::verdict);

/// Appends those that are not yet there, and returns whether there were any.
bool add_new(std::vector<std::string>& names, const std::vector<std::string>& more);

}  // namespace tidypool::text
