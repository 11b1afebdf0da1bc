#pragma once

#include <cstdint>
#include <vector>

#include "proptests/subjects/program.hpp"

namespace tidypool::subjects {

/// What programs may ask of one subject.
struct repertoire {
  bool shutdown = false;
  bool shutdown_now = false;
  bool await_termination = false;
  bool wait_idle = false;
  /// Whether wait_idle may meet a shutdown. It would hang in a pool that is allowed to lose tasks.
  bool wait_idle_at_shutdown = false;
  /// Whether anything may wait for a task while the pool is running.
  bool waits_for_tasks = false;

  bool closes() const { return shutdown || shutdown_now; }
  bool has_room_for_onlookers() const { return closes() && await_termination; }
  bool allows(const program&) const;
};

/// From this number on programs have onlookers, if the subject closes and has await_termination.
inline constexpr std::uint64_t first_with_onlookers = std::uint64_t{1} << 63;

/// A fair program that depends on the arguments alone.
program generate(std::uint64_t number, const repertoire&);

/// A few programs that are small enough to exhaust.
std::vector<program> small_programs(const repertoire&);

}  // namespace tidypool::subjects
