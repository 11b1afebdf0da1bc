#pragma once

namespace tidypool::scheduler {

/// The definition that ours hides: a sanitizer's interceptor if there is one, or else libc's.
void* find_real(const char* name);

/// As _exit, which ThreadSanitizer would hold up for a second and complain of.
[[noreturn]] void end_process();

template <auto Function>
auto real(const char* name) {
  // Not a guarded static, since the guard itself may call a function that we interpose.
  static constinit void* known = nullptr;
  void* found = __atomic_load_n(&known, __ATOMIC_RELAXED);
  if (found == nullptr) {
    found = find_real(name);
    __atomic_store_n(&known, found, __ATOMIC_RELAXED);
  }
  return reinterpret_cast<decltype(Function)>(found);
}

}  // namespace tidypool::scheduler

#define TIDYPOOL_REAL(name) ::tidypool::scheduler::real<&::name>(#name)

/// Marks a definition that takes the place of a system library's, in shared libraries too.
#define TIDYPOOL_HOOK extern "C" __attribute__((visibility("default")))
