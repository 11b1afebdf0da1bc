#pragma once

// Whether some order of a history's calls gives their results on the model.

#include <array>
#include <memory>
#include <span>

#include "proptests/structures/program.hpp"

namespace tidypool::structures {

/// A call that has begun.
struct made_call {
  bool is_open() const { return result == nullptr; }

  any_call* kind = nullptr;
  call_arguments arguments{};
  unsigned thread = 0;
  bool contends = false;
  std::unique_ptr<any_result> result{};
  // In the one order of all beginnings and returns.
  unsigned began = 0;
  unsigned returned = ~0U;
  // Its thread's vector clock at the beginning, and that thread's own entry at the return.
  std::array<std::uint32_t, most_threads> clock_at_first{};
  std::uint32_t time_at_last = 0;
};

/// How a history is read.
enum class precedence {
  real_time,      // A call precedes those that begin after it has returned,
  happens_before  // and which it also happens before.
};

struct ordering {
  check::verdict verdict = check::verdict::undecided;
  /// After a pass, the model at the end of the order that was found.
  std::unique_ptr<any_model> state{};
  /// After a failure, the call at whose return the history ceased to have an order, or else the
  /// open calls that ought to go on.
  std::vector<const made_call*> culprits{};
  /// What the model does in place of a culprit that has returned, such as "gives 1" or "waits".
  std::vector<std::string> instead{};
};

/// Open calls are taken to be stuck for good, so the order must leave all their guards false.
ordering find_order(const any_model& start, std::span<const made_call>, precedence);

/// Makes the call on the model, and returns whether that explains it.
bool explains(any_model&, const made_call&);

}  // namespace tidypool::structures
