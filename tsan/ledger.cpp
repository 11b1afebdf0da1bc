#include "tsan/ledger.hpp"

#include <algorithm>
#include <stdexcept>
#include <string>

namespace tidypool::stress {
namespace {

void audit_one(const ticket& t, std::uint64_t times_given_up, totals& sum) {
  const auto require = [&](bool holds, const char* otherwise) {
    if (!holds) throw std::runtime_error("task " + std::to_string(t.id) + ' ' + otherwise);
  };
  const std::uint64_t runs = t.answer / t.question + t.runs_elsewhere;
  const std::uint64_t fates = runs + times_given_up + (t.refused ? 1 : 0);
  // cancel() also succeeds on a task that has been given up, so it is not a second fate.
  require(fates > 0 || t.cancelled, "was lost");
  require(fates <= 1, "met two fates");
  require(runs == 0 || !t.cancelled, "ran though it was cancelled");
  require(t.destructions == 1, "was not destroyed exactly once");
  require(t.answer_after_wait.value_or(t.answer) == t.answer, "ran after a wait for it had ended");

  ++sum.tasks;
  sum.ran_on_worker += t.answer / t.question;
  sum.ran_elsewhere += t.runs_elsewhere;
  sum.refused += t.refused ? 1 : 0;
  sum.given_up += times_given_up;
  sum.cancelled += 1 - fates;
}

}  // namespace

void audit(std::span<const ticket> tickets, std::vector<task_id> given_up, totals& sum) {
  std::ranges::sort(given_up);
  for (const ticket& each : tickets) {
    if (each.question == 0) continue;
    const auto [first, last] = std::equal_range(given_up.begin(), given_up.end(), each.id);
    audit_one(each, last - first, sum);
  }
}

}  // namespace tidypool::stress
