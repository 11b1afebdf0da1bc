#pragma once

// What the hooks on descriptors share.

#include "proptests/scheduler/runtime/engine.hpp"

namespace tidypool::scheduler {

/// Makes the program's own call, which must not block, from inside a hook. A sanitizer sees its
/// buffers, its descriptor and its edge, as it would with no scheduler.
template <class Call>
auto in_sight(const entry& in, Call call) {
  if (in) sanitizer::look();
  const auto result = call();
  if (in) sanitizer::look_away();
  return result;
}

/// Null unless instrumented code has run in this schedule.
inline descriptor_edges* edges_for(const entry& in) {
  return in && in->known_memory() != nullptr ? &in->memory().descriptors : nullptr;
}

}  // namespace tidypool::scheduler
