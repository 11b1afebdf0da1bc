// Holds a history against the pool's promises.
#pragma once

#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tidypool/check/report.hpp>
#include <vector>

#include "proptests/pools/judge/history.hpp"

namespace tidypool::history {

using check::verdict;

// The name under which a history fails that no order explains and no one promise accounts for.
inline constexpr std::string_view no_order = "model_order";

// The name for a call that never returns, unless it is one that `terminates` speaks of.
inline constexpr std::string_view hang = "deadlock";

struct finding {
  std::string_view promise;             // A static string. Empty if no one promise is owed.
  std::string what;                     // "task 2 was accepted and never ran"
  std::vector<std::size_t> evidence{};  // Places in record::events, ascending.
  std::string doubt{};  // Of a slice: what outside it would excuse this, and what would settle it.
};

struct judgement {
  check::verdict verdict = check::verdict::pass;
  std::vector<finding> broken{};            // The first breach of each promise, the earliest first.
  std::vector<finding> owed{};              // Why the verdict is undecided.
  std::vector<std::string_view> checked{};  // The promises that this history put to the test.
  std::uint64_t states = 0;                 // How many the strict search visited.
  std::vector<finding> open{};              // What a slice that passes does not settle.
};

struct settings {
  // Also ask for one order of the calls that the model allows. Needs record::config.
  bool strict = false;
  std::vector<std::string> ignore = {};  // Promises that are waived.
  std::uint64_t budget = 1'000'000;      // Dead ends that the strict search may meet.

  bool waives(std::string_view promise_name) const;
};

// Events that no executor could have logged, such as a return with no call.
struct malformed : std::runtime_error {
  malformed(std::size_t at, const std::string& why) : std::runtime_error(why), index(at) {}
  std::size_t index;
};

// Linear in the events unless `strict`. Throws malformed.
judgement judge(const record& log, const settings& how = {});

}  // namespace tidypool::history
