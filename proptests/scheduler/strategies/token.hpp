#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "proptests/scheduler/runtime/choice.hpp"
#include "proptests/scheduler/runtime/clocks.hpp"

namespace tidypool::scheduler {

/// One schedule, whole: it needs neither the seed nor the strategy that found it.
struct token {
  std::string program{};
  std::vector<choice> choices{};
  unsigned modes = 0;
  /// The clocks, if the failure depends on them.
  std::optional<scheduler::epochs> epochs{};
  /// A replay is faithful if it has this fingerprint at this step.
  std::uint64_t steps = 0;
  std::uint16_t fingerprint = 0;
  /// Set in a token of an earlier version, whose steps may have had other numbers. It may name its
  /// program by this number alone.
  std::optional<std::uint64_t> old_number{};
  /// The address that its failure is about. It holds in this process alone, so it is not written.
  std::uintptr_t watched = 0;
};

/// "3:" and then digits and lower-case letters, so that it needs no quoting.
std::string to_string(const token&);

/// Ignores letter case and surrounding blanks. A checksum refuses a mistyped or truncated token.
std::optional<token> parse_token(std::string_view);

}  // namespace tidypool::scheduler
