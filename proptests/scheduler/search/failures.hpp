#pragma once

// From the schedules that failed in a search to its report.

#include <map>
#include <string>
#include <vector>

#include "proptests/scheduler/search/runner.hpp"

namespace tidypool::scheduler {

/// The first schedule of each kind of failure, in each place.
class failure_list {
 public:
  /// Unless it `tells_apart`, it keeps the very first alone.
  failure_list(const runner& run, bool tells_apart, bool shrinks)
      : run_(run), tells_apart_(tells_apart), shrinks_(shrinks) {}

  /// Returns whether the search can go on past it.
  bool add(std::uint64_t index, outcome, const reports::origin&);

  void forget_after(std::uint64_t index) {
    std::erase_if(firsts_, [&](const auto& keyed) { return keyed.second.index > index; });
  }

  bool empty() const { return firsts_.empty(); }
  std::uint64_t first_index() const;
  /// Shrinks each, and reports them in order.
  void explain(result& into) const;

 private:
  struct failure {
    std::uint64_t index;
    outcome found;
    reports::origin origin;
  };

  std::string kind_and_place(const outcome& traced) const;
  std::optional<outcome> worked_up(const outcome&) const;

  const runner& run_;
  bool tells_apart_, shrinks_;
  std::map<std::string, failure> firsts_;
};

}  // namespace tidypool::scheduler
