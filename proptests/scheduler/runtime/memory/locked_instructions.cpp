// What the memory model learns from code that is patched, and not instrumented.

#include "proptests/scheduler/runtime/engine.hpp"

namespace tidypool::scheduler {

// The instruction shows no order, so it gets the strongest. Its accesses are not recorded, since
// what orders them with others may be out of sight.
void memory::note_locked(const void* address, std::size_t size, wide found, wide left,
                         const thread* last_holder) {
  const unsigned self = engine_.running().number;
  atomic_call call{};
  call.address = const_cast<void*>(address), call.size = static_cast<std::uint8_t>(size);
  weak_memory::location& place = model.locate(call, found);
  // A spin lock is let go by a plain store, at some moment before now.
  if (last_holder != nullptr && place.stores.back().seen.empty()) {
    model.release(last_holder->number, address);
    model.acquire(self, address);
  }
  engine_.read(fences_);
  model.read(self, place.stores.back(), order::seq_cst);
  model.write(self, place, left, order::seq_cst, true);
}

}  // namespace tidypool::scheduler
