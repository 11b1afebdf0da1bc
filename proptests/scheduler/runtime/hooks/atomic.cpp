#include "proptests/scheduler/runtime/hooks/atomic.hpp"

#include "proptests/scheduler/runtime/engine.hpp"

void tidypool_before_atomic() noexcept {
  const tidypool::scheduler::entry in;
  if (in) in->reach({.what = &tidypool::scheduler::goes_on});
}

// An operation that leaves the value as it was is a read, whatever it is called. That is how a spin
// on test_and_set or compare_exchange is known for one.
void tidypool_after_atomic(const void* address, bool changed) noexcept {
  const tidypool::scheduler::entry in;
  if (!in) return;
  in->log().saw_atomics = true;
  tidypool::scheduler::object& record = in->object_at(address);
  in->trace_step(changed ? "writes" : "reads", "atomic", &record);
  if (changed) {
    in->write(record);
  } else {
    in->read(record);
    ++in.self().reads_in_a_row;
  }
}
