// One race on a driver, and the verdict on it.
#pragma once

#include "proptests/pools/judge/judge.hpp"
#include "proptests/pools/lockstep/driver_executor.hpp"
#include "proptests/pools/stress/race.hpp"

namespace tidypool::harness {

struct round_result {
  harness::race race;
  history::record log{};
  history::judgement found{};  // A driver's breakdown is a finding with no evidence.
  count points = 0;
  /// It failed only in that time ran out, which may be the machine's doing.
  bool is_late = false;

  bool failed() const { return found.verdict == check::verdict::fail; }
  bool breaks(std::string_view name) const {
    return std::ranges::count(found.broken, name, &history::finding::promise) > 0;
  }
};

/// `timeout` is how long the reply may take beyond the race's limit and its sleeps. A driver that
/// breaks down is started afresh for the next round.
round_result run_round(const race&, driver_executor&, const history::settings&, seconds timeout);

}  // namespace tidypool::harness
