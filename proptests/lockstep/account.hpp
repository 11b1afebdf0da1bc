#pragma once

#include <string>
#include <tidypool/check/report.hpp>

#include "proptests/lockstep/campaign.hpp"

namespace tidypool::lockstep {

/// A line of verdict, the steps that led to it, and what was expected beside what was seen.
std::string account_of(const finding&);

/// `source` says where the scenarios came from, as in "the recordings".
check::report report_of(const tally&, const std::string& source,
                        const std::vector<std::string>& ignored = {});

}  // namespace tidypool::lockstep
