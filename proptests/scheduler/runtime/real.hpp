#pragma once

// The way past the hooks, to libc and the kernel.

#include <cstdint>
#include <span>

namespace tidypool::scheduler {

/// The definition that ours hides: a sanitizer's interceptor if there is one, or else libc's.
struct alignas(16) real_function {
  const char* name;
  void* address;

  // It may run while a sanitizer starts up.
  __attribute__((no_sanitize("address", "undefined"))) void* get() {
    void* const known = __atomic_load_n(&address, __ATOMIC_RELAXED);
    return known != nullptr ? known : find();
  }
  void* find();
};

std::span<real_function> real_functions();

/// Set by a call that changes what only a new process can put back.
inline constinit bool process_is_spent = false;

/// As _exit, which ThreadSanitizer would hold up for a second and complain of.
[[noreturn]] void end_process();

/// A system call that no hook and no sanitizer sees.
long real_syscall(long number, long = 0, long = 0, long = 0, long = 0, long = 0, long = 0);

/// Whether this runs under QEMU's user mode, where each schedule needs a process of its own.
bool is_emulated();

template <class T>
long word(T* address) {
  return reinterpret_cast<long>(address);
}

/// Of the kernel's thread that is running.
std::uint64_t real_signal_mask();
void set_real_signal_mask(std::uint64_t);

}  // namespace tidypool::scheduler

/// All are in one section, so that they can be found at start-up: dlsym is too slow for every
/// schedule, and not safe in a signal handler. Not for use in templates or inline functions.
/// Without `used`, clang splits a record into its members.
#define TIDYPOOL_REAL_AS(type, name)                                                            \
  reinterpret_cast<type>([]() __attribute__((no_sanitize("address", "undefined"))) {            \
    [[gnu::used,                                                                                \
      gnu::section("tidypool_real")]] static constinit ::tidypool::scheduler::real_function it{ \
        name, nullptr};                                                                         \
    return it.get();                                                                            \
  }())
#define TIDYPOOL_REAL(name) TIDYPOOL_REAL_AS(decltype(&::name), #name)

/// Marks a definition that takes the place of a system library's, in shared libraries too.
#define TIDYPOOL_HOOK extern "C" __attribute__((visibility("default")))

/// A hook that gives way to the program's own definition, or to a static sanitizer's.
#define TIDYPOOL_WEAK_HOOK TIDYPOOL_HOOK __attribute__((weak))
