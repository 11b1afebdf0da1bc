#pragma once

// A subject's operations, and when they leave its number of workers known.

#include <algorithm>
#include <optional>
#include <tidypool/check/contract.hpp>
#include <vector>

#include "proptests/pools/judge/contract.hpp"

namespace tidypool::harness {

class operation_list {
 public:
  /// If the program counts on its workers, it gets only the operations that keep them. Returns
  /// false if it cannot count on them, since none does.
  bool choose_from(std::vector<check::operation> all, bool counts_on_workers) {
    offered = std::move(all);
    if (!counts_on_workers || offered.empty()) return true;
    if (std::ranges::none_of(offered, &check::operation::keeps_workers)) return false;
    std::erase_if(offered, [](const check::operation& one) { return !one.keeps_workers; });
    return true;
  }

  // The rest is for use inside `exclusively`. Each takes the number of events so far.

  void begin(const check::operation& one, std::size_t events) {
    if (is_steady()) steady_.push_back({steady_since_, events});
    ++open_;
    has_lost_count_ |= !one.keeps_workers;
  }
  void end(std::size_t events) { --open_, steady_since_ = events; }
  bool any_is_open() const { return open_ > 0; }

  /// In which the pool has had the workers that it was made with.
  std::vector<history::period> steady_periods(std::size_t events) const {
    std::vector<history::period> all = steady_;
    if (is_steady()) all.push_back({steady_since_, events});
    return all;
  }

  std::vector<check::operation> offered;

 private:
  bool is_steady() const { return open_ == 0 && !has_lost_count_; }

  unsigned open_ = 0;
  bool has_lost_count_ = false;
  std::size_t steady_since_ = 0;
  std::vector<history::period> steady_;
};

}  // namespace tidypool::harness
