#pragma once

#include <tidypool/check/executor.hpp>

#include "proptests/pools/schedules/program_kind.hpp"

namespace tidypool::harness {

/// For `scheduler::result::marks`.
inline constexpr std::uint64_t took_a_task = 1;

/// Each schedule puts a fresh pool through its program, and judges what it did. The subject must
/// outlive the result.
program_kind programs_of(const check::detail::subject&, const check::settings&);

}  // namespace tidypool::harness
