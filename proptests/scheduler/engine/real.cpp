#include "proptests/scheduler/engine/real.hpp"

#include <dlfcn.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "proptests/scheduler/engine/sanitizer.hpp"

namespace tidypool::scheduler {
namespace {

// These two run while a sanitizer holds its allocator's locks, as when it looks for leaks at exit.
// That is too late to find them, since dlsym may allocate.
[[gnu::constructor]] void find_early() {
  TIDYPOOL_REAL(sched_yield);
  TIDYPOOL_REAL(syscall);
}

}  // namespace

void* find_real(const char* name) {
  void* found = nullptr;
  if (sanitizer::present()) {
    char interceptor[64];
    std::snprintf(interceptor, sizeof interceptor, "__interceptor_%s", name);
    found = dlsym(RTLD_DEFAULT, interceptor);
  }
  // Before glibc 2.36, dlsym finds the condition variables of 2002, which have another layout.
  if (found == nullptr && std::string_view(name).starts_with("pthread_cond_")) {
    found = dlvsym(RTLD_NEXT, name, "GLIBC_2.3.2");
  }
  if (found == nullptr) found = dlsym(RTLD_NEXT, name);
  if (found == nullptr) {
    std::fprintf(stderr, "tidypool::check cannot find %s: it needs a shared glibc\n", name);
    std::abort();
  }
  return found;
}

void end_process() {
  for (;;) TIDYPOOL_REAL(syscall)(SYS_exit_group, 0);
}

}  // namespace tidypool::scheduler
