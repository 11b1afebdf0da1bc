// The calls of instrumented code.

#include "proptests/scheduler/instrument/calls.hpp"
#include "proptests/scheduler/runtime/engine.hpp"
#include "proptests/scheduler/runtime/memory/waivers.hpp"

using tidypool::scheduler::entry;

tidypool::scheduler::atomic_result tidypool_atomic(
    const tidypool::scheduler::atomic_call& call) noexcept {
  const entry in;
  return in ? in->memory().operate(call) : performed(call);
}

void tidypool_fence(tidypool::scheduler::order how) noexcept {
  if (const entry in; in) in->memory().fence(how);
}

[[gnu::flatten]] void tidypool_access(const void* address, std::size_t size, bool writes,
                                      const void* caller) noexcept {
  if (const entry in; in && size > 0) in->memory().touch(address, size, writes, caller);
}

void tidypool_acquire(const void* edge) noexcept {
  if (const entry in; in) in->acquire(edge);
}

void tidypool_release(const void* edge) noexcept {
  if (const entry in; in) in->release(edge);
}

void tidypool_use_descriptor(int descriptor, const void* caller) noexcept {
  if (const entry in; in) in->memory().use_descriptor(descriptor, false, caller);
}

void tidypool_ignore_accesses(int change) noexcept {
  if (const entry in; in) in.self().accesses.ignoring += change;
}

void tidypool_waive_races(const void* start, std::size_t size) noexcept {
  const entry in;
  tidypool::scheduler::waivers::add(start, size);
}
