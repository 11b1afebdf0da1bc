#include "proptests/scheduler/runtime/real.hpp"

#include <dlfcn.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "proptests/scheduler/runtime/sanitizer.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" [[gnu::visibility("hidden")]] tidypool::scheduler::real_function __start_tidypool_real[],
    __stop_tidypool_real[];
// NOLINTEND(bugprone-reserved-identifier)

namespace tidypool::scheduler {
namespace {

/// Before glibc 2.36, dlsym finds a function's oldest version. Those that begin so have changed.
constexpr struct {
  const char *stem, *version;
} newest_versions[] = {{"pthread_cond_", "GLIBC_2.3.2"},
                       {"pthread_kill", "GLIBC_2.34"},
                       {"pthread_getaffinity_np", "GLIBC_2.32"},
                       {"pthread_setaffinity_np", "GLIBC_2.34"},
                       {"sched_getaffinity", "GLIBC_2.3.4"},
                       {"sched_setaffinity", "GLIBC_2.3.4"},
                       {"timer_", "GLIBC_2.34"},
                       {"posix_spawn", "GLIBC_2.15"},
                       {"__libc_start_main", "GLIBC_2.34"}};

// It calls nothing that a sanitizer intercepts, since that may not be ready.
__attribute__((no_sanitize("address", "undefined"))) void* look_up(const char* name,
                                                                   bool may_be_intercepted) {
  void* found = nullptr;
  if (may_be_intercepted) {
    constexpr char prefix[] = "__interceptor_";
    volatile char interceptor[96];
    unsigned length = 0;
    for (const char* next = prefix; *next != 0; ++next) interceptor[length++] = *next;
    for (const char* next = name; *next != 0; ++next) interceptor[length++] = *next;
    interceptor[length] = 0;
    found = dlsym(RTLD_DEFAULT, const_cast<const char*>(interceptor));
  }
  for (const auto& [stem, version] : newest_versions) {
    const char* rest = stem;
    for (const char* next = name; *rest != 0 && *rest == *next; ++next) ++rest;
    if (found == nullptr && *rest == 0) found = dlvsym(RTLD_NEXT, name, version);
  }
  return found != nullptr ? found : dlsym(RTLD_NEXT, name);
}

[[gnu::constructor(101)]] void find_all() {
  // dlsym frees its last error, so `free` must be known before any name is not found.
  for (real_function& one : real_functions()) {
    if (std::string_view(one.name) == "free") one.get();
  }
  for (real_function* next = __start_tidypool_real; next != __stop_tidypool_real; ++next) {
    __atomic_store_n(&next->address, look_up(next->name, sanitizer::may_intercept()),
                     __ATOMIC_RELAXED);
  }
  dlerror();  // Some are newer than this libc, and the program is not to hear of that.
}

}  // namespace

__attribute__((no_sanitize("address", "undefined"))) void* real_function::find() {
  void* const found = look_up(name, sanitizer::intercepts_nearly_all());
  if (found == nullptr) {
    std::fprintf(stderr, "tidypool::check cannot find %s: it needs a shared glibc\n", name);
    std::abort();
  }
  __atomic_store_n(&address, found, __ATOMIC_RELAXED);
  return found;
}

std::span<real_function> real_functions() { return {__start_tidypool_real, __stop_tidypool_real}; }

long real_syscall(long number, long first, long second, long third, long fourth, long fifth,
                  long sixth) {
  return TIDYPOOL_REAL(syscall)(number, first, second, third, fourth, fifth, sixth);
}

// It has no robust futexes.
bool is_emulated() {
  void* list = nullptr;
  std::size_t size = 0;
  return real_syscall(SYS_get_robust_list, 0, word(&list), word(&size)) != 0 && errno == ENOSYS;
}

void end_process() {
  for (;;) real_syscall(SYS_exit_group);
}

std::uint64_t real_signal_mask() {
  std::uint64_t mask = 0;
  real_syscall(SYS_rt_sigprocmask, SIG_SETMASK, 0, word(&mask), sizeof mask);
  return mask;
}

void set_real_signal_mask(std::uint64_t mask) {
  real_syscall(SYS_rt_sigprocmask, SIG_SETMASK, word(&mask), 0, sizeof mask);
}

}  // namespace tidypool::scheduler
