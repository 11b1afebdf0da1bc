// The request of the driver protocol's `race` extension.
#pragma once

#include "proptests/base/jsonl/value.hpp"
#include "proptests/pools/lockstep/encode.hpp"

namespace tidypool::harness {

/// How long to sleep at each of some pause points.
using delays = std::map<count, std::chrono::microseconds>;

struct race {
  /// A submit's `limit` is how long its task sleeps. The closing shutdown and wait are left out.
  harness::program program{};
  harness::delays delays{};
  std::chrono::milliseconds limit{1'000};  // Of the closing wait.

  /// All of its sleeps, one after another.
  std::chrono::microseconds sleeps() const;
};

json encode(const race&);

/// Throws a jsonl::input_error that names the field at fault.
race decode_race(const jsonl::value&);

/// The configuration, each thread's calls and the delays, a line each.
std::string describe(const race&);

}  // namespace tidypool::harness
