#pragma once

// An oracle for the scheduler's weak memory that shares nothing with it: every execution of a tiny
// program that the axioms of RC11 allow (Lahav, Vafeiadis, Kang, Hur and Dreyer, PLDI 2017). As in
// C++20, only updates continue a release sequence.

#include <cstdint>
#include <set>
#include <vector>

namespace tidypool::rc11 {

enum class kind { load, store, exchange, exchange_if, fence };

/// The orders are the __ATOMIC_* numbers. A value is named by who wrote it: 0 is a location's
/// initial one, and n + 1 that of the n-th instruction.
struct instruction {
  int thread;
  kind does;
  int location;
  int order;
  int failure_order = 0;
  int expected = 0;
};

inline constexpr int locations = 3;
inline constexpr int most_instructions = 12;

/// Each thread's instructions stand together, in order.
using program = std::vector<instruction>;

/// Four bits for what each instruction read, and above those for each location's last value.
using outcome = std::uint64_t;

struct outcomes {
  std::set<outcome> allowed;
  /// Those in which one order of all events agrees with the program, with what is read, with each
  /// location's stores, and with C++20's order of seq_cst operations.
  std::set<outcome> in_one_order;
  /// Those that x86 gives, where a seq_cst store is an exchange and a seq_cst fence is a barrier.
  std::set<outcome> on_x86;
};

outcomes enumerate(const program&);

}  // namespace tidypool::rc11
