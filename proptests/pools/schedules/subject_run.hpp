#pragma once

#include <tidypool/check/executor.hpp>

#include "proptests/pools/program/contract.hpp"

namespace tidypool::harness {

/// For `scheduler::result::marks`.
inline constexpr std::uint64_t took_a_task = 1;

/// The body of one schedule: puts a fresh pool through the program, and judges what it did.
void run_subject(const check::detail::subject&, const program&, std::vector<std::string> ignored);

}  // namespace tidypool::harness
