// What tidypool_instrument(TARGET MEMORY) adds: plain accesses. Those that libc makes for the
// target are in libc_calls.def.

#include "proptests/scheduler/instrument/calls.hpp"

#pragma weak tidypool_access

#pragma GCC visibility push(hidden)

namespace {

[[gnu::always_inline]] inline void access(const void* address, std::size_t size, bool writes) {
  if (tidypool_access != nullptr)
    tidypool_access(address, size, writes, __builtin_return_address(0));
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses)
#define TIDYPOOL_WATCHED(bytes)                                             \
  void __tsan_read##bytes(void* at) { access(at, bytes, false); }           \
  void __tsan_write##bytes(void* at) { access(at, bytes, true); }           \
  void __tsan_unaligned_read##bytes(void* at) { access(at, bytes, false); } \
  void __tsan_unaligned_write##bytes(void* at) { access(at, bytes, true); }

extern "C" {
/// The linker is asked for this, and so takes the rest.
void tidypool_watches_memory() {}

TIDYPOOL_WATCHED(1)
TIDYPOOL_WATCHED(2)
TIDYPOOL_WATCHED(4)
TIDYPOOL_WATCHED(8)
TIDYPOOL_WATCHED(16)
void __tsan_read_range(void* at, std::size_t size) { access(at, size, false); }
void __tsan_write_range(void* at, std::size_t size) { access(at, size, true); }
void __tsan_vptr_read(void** at) { access(static_cast<void*>(at), sizeof *at, false); }
// The most derived destructor writes the pointer that is there already, which harms no caller.
void __tsan_vptr_update(void** at, void* table) {
  access(static_cast<void*>(at), sizeof *at, *at != table);
}
}
// NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses)

#pragma GCC visibility pop
