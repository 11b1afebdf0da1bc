#pragma once

#include <set>
#include <string>
#include <tidypool/check/contract.hpp>

#include "proptests/pools/program/program.hpp"

namespace tidypool::harness {

using name_set = std::set<std::string, std::less<>>;

inline constexpr auto queue_names =
    std::to_array<std::string_view>({"unbounded", "bounded", "hand_off"});

/// Names no option or op: it asks for random scenarios that pair `discard_oldest` with capacity 0.
/// They are left out otherwise, since the JDK overflows its stack on them.
inline constexpr std::string_view hand_off_discard_oldest = "hand_off_discard_oldest";

/// What an executor can be asked to do. A driver says it in its `hello` reply.
struct abilities {
  /// All of format 1.
  static abilities standard(std::string name);
  /// All of format 1, and every extension that the model has.
  static abilities extended(std::string name);

  bool has(op call) const {
    return (is_standard(call) ? ops : extensions).contains(harness::name(call));
  }
  void add(op call) { (is_standard(call) ? ops : extensions).emplace(harness::name(call)); }
  bool allows(const config&) const;
  bool allows(const step&) const;

  std::string name{};
  name_set ops{}, policies{}, endings{}, queues{};
  bool elastic = true;
  bool interrupts = true;
  name_set extensions{};
  /// Whether wait_idle may meet a shutdown. It would hang in a pool that is allowed to lose tasks.
  bool idles_at_shutdown = false;
  /// A subject's.
  check::contract terms{};
};

}  // namespace tidypool::harness
