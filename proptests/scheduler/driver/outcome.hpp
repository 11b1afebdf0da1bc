#pragma once

#include <string>
#include <vector>

#include "proptests/scheduler/engine/ledger.hpp"
#include "proptests/scheduler/search.hpp"
#include "proptests/scheduler/token.hpp"

namespace tidypool::scheduler {

/// How a child process ended, and its last schedule.
struct outcome {
  ending end;
  std::vector<std::string> broken;
  std::string message;
  std::string attachment;
  std::string trace;
  bool by_sanitizer;
  std::uint64_t marks;
  token schedule;

  bool fails_like(const outcome& other) const {
    return end == other.end && broken == other.broken && by_sanitizer == other.by_sanitizer;
  }
};

/// `payload` and `warm` are the parts of a token that a ledger does not hold.
outcome outcome_of(const ledger&, const std::string& payload, bool warm);

enum class purpose {
  trial,   // Only the ending matters.
  report,  // With the trace.
  replay,  // With the trace, and the body's own output.
};

/// Runs one schedule in a new process.
outcome run_token(const job&, const check::settings&, const token&, purpose);

/// Searches in one new process, in silence, up to the first failure.
outcome run_exhaustively(const job&, const check::settings&, const variant&);

/// Runs one schedule in this process.
void debug_token(const job&, const check::settings&, const token&);

/// The same failure in a new process, or nothing if it cannot be had there.
std::optional<outcome> reproduce(const job&, const check::settings&, const outcome& failure);

/// Removes as many deviations as it can from a failure that reproduces.
outcome shrink(const job&, const check::settings&, outcome failure);

}  // namespace tidypool::scheduler
