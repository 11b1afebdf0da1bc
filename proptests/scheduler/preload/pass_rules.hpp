#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace tidypool::scheduler {

/// When a test has passed or skipped itself, as in CTest. With none of these, status 0 is a pass.
/// A pattern is a POSIX extended expression, for standard output and error together.
struct pass_rules {
  /// Whether a verdict can differ from the one that the status alone gives.
  bool change_failures() const {
    return will_fail || !pass_patterns.empty() || !fail_patterns.empty();
  }

  bool will_fail = false;
  /// If there are any, one must match, and the status does not count.
  std::vector<std::string> pass_patterns{};
  std::vector<std::string> fail_patterns{};
  std::vector<std::string> skip_patterns{};
  std::vector<int> skip_statuses{};
  /// These count only with status 0, and `^` and `$` match at each line.
  std::vector<std::string> skip_lines{};
};

/// In `result::marks`: a schedule ended as a skip, which counts as no failure.
inline constexpr std::uint64_t skipped_itself = 1;

/// For the start of a schedule. The rules are applied when it calls `exit`, and must live so long.
void judge_at_exit(const pass_rules&);

}  // namespace tidypool::scheduler
