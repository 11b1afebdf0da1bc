// The promises that a history can break whatever order its overlapping calls took.
#pragma once

#include <initializer_list>
#include <optional>
#include <span>
#include <string>

#include "models/promise.hpp"
#include "proptests/pools/judge/event_index.hpp"
#include "proptests/pools/judge/judge.hpp"

namespace tidypool::history {

struct promise_check {
  model::promise promise;
  // The first certain breach, in time linear in the events. The caller fills in its promise.
  std::optional<finding> (*breach)(const event_index&);
  // Whether the log puts the promise to the test, so that a pool which breaks it could show.
  bool (*at_stake)(const event_index&);
};

std::span<const promise_check> promise_checks();

// A call that is open at `quiescent` with nothing to wait for. Its promise is filled in.
// One that waits for a lost task is left to that finding, if there is one.
std::optional<finding> hung_call(const event_index& d, bool blames_a_loss);

// Whether the pool has accepted the task and the log shows no fate for it.
bool is_owed(const event_index& d, const life& one);

// Evidence that is `never` is left out.
finding make_finding(std::string what, std::initializer_list<moment> evidence);

}  // namespace tidypool::history
