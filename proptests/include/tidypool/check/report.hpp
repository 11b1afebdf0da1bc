#pragma once

#include <cstdint>
#include <iosfwd>
#include <string>
#include <string_view>
#include <vector>

namespace tidypool::check {

enum class verdict { pass, fail, undecided };

/// What a check found. A pass means that nothing failed within the budget; `text` says whether
/// that was a sample or everything.
struct report {
  check::verdict verdict = check::verdict::undecided;
  /// Promise names, or "deadlock", "livelock", "assertion", "exception", "crash", "data_race",
  /// "use_after_free", "destroyed_in_use", "linearizable".
  std::vector<std::string> broken{};
  /// The promises that were held.
  std::vector<std::string> checked{};
  /// Runs the failing schedule again, as `settings::replay`.
  std::string token{};
  /// How many schedules ran.
  std::uint64_t schedules = 0;
  /// The account for a reader, which `<<` prints. It begins with PASS, FAIL or UNDECIDED.
  std::string text{};
  /// What a pass could not see or control: "plain_memory", "atomics", "files", "processes",
  /// "outside" or "timeouts".
  std::vector<std::string> unseen{};

  bool passed() const { return verdict == check::verdict::pass; }
};

/// "pass", "fail" or "undecided".
std::string_view to_string(verdict);

std::ostream& operator<<(std::ostream&, verdict);
std::ostream& operator<<(std::ostream&, const report&);

}  // namespace tidypool::check
