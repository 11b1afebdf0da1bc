#pragma once

#include <tidypool/check/executor.hpp>

#include "proptests/base/result.hpp"
#include "proptests/pools/program/contract.hpp"

namespace tidypool::harness {

/// The field of a contract that excuses the failure and asks least, if there is one. It is two
/// fields if neither is enough alone.
contract narrowest_excuse(const check::detail::subject&, const check::settings&,
                          const program& failed, const reports::finding&);

}  // namespace tidypool::harness
