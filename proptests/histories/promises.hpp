// The promises that a history can break whatever order its overlapping calls took.
#pragma once

#include <initializer_list>
#include <optional>
#include <span>
#include <string>

#include "models/promise.hpp"
#include "proptests/histories/digest.hpp"
#include "proptests/histories/judge.hpp"

namespace tidypool::history {

struct promise_check {
  model::promise promise;
  // The first certain breach, in time linear in the events. The caller fills in its promise.
  std::optional<finding> (*breach)(const digest&);
};

std::span<const promise_check> promise_checks();

// Whether the pool has accepted the task and the log shows no fate for it.
bool is_owed(const digest& d, const life& one);

// Evidence that is `never` is left out.
finding make_finding(std::string what, std::initializer_list<moment> evidence);

}  // namespace tidypool::history
