// Every machine has two cores, so that code which asks takes the same steps on all.

#include <sched.h>
#include <unistd.h>

#include <cstring>

#include "proptests/scheduler/runtime/kernel/models.hpp"

namespace tidypool::scheduler {
namespace {

constexpr unsigned core_count = 2;

long count_cores(const entry&, const system_call&) { return core_count; }

long tell_core(const entry& in, const system_call&) {
  const unsigned usual = in.self().number % core_count;
  return (in.self().cores >> usual & 1) != 0 ? usual : 1 - usual;
}

/// The first argument is a thread's id or its handle.
unsigned long& cores_of(const entry& in, const system_call& call) {
  thread* named = call.arguments[0] == 0 ? nullptr : in->find(call.get<pthread_t>(0));
  if (named == nullptr && call.get<pid_t>(0) != 0) named = in->find_by_id(call.get<pid_t>(0));
  return (named != nullptr ? *named : in.self()).cores;
}

}  // namespace

// The kernel's call returns how much it has filled in, and libc's functions 0.
long models::sched_getaffinity(const entry& in, const system_call& call) {
  const auto size = call.get<unsigned>(1);
  const unsigned long cores = cores_of(in, call);
  if (size < sizeof cores) return failure(EINVAL);
  std::memset(call.get<void*>(2), 0, size);
  std::memcpy(call.get<void*>(2), &cores, sizeof cores);
  return call.from == system_call::origin::function ? 0 : sizeof cores;
}

// Cores that were counted before the search may not be there, which is not the program's fault.
long models::sched_setaffinity(const entry& in, const system_call& call) {
  const unsigned cores = *call.get<const unsigned char*>(2) % (1 << core_count);
  if (cores != 0) cores_of(in, call) = cores;
  return 0;
}

long models::getcpu(const entry& in, const system_call& call) {
  if (auto* const core = call.get<unsigned*>(0)) *core = tell_core(in, call);
  if (auto* const node = call.get<unsigned*>(1)) *node = 0;
  return 0;
}

TIDYPOOL_FIRM_CALL(int, sched_getaffinity, models::sched_getaffinity)
TIDYPOOL_CALL(int, pthread_getaffinity_np, models::sched_getaffinity)
TIDYPOOL_CALL(int, sched_setaffinity, models::sched_setaffinity)
TIDYPOOL_CALL(int, pthread_setaffinity_np, models::sched_setaffinity)
TIDYPOOL_CALL(int, getcpu, models::getcpu)
TIDYPOOL_CALL(int, sched_getcpu, tell_core)
TIDYPOOL_CALL(int, get_nprocs, count_cores)
TIDYPOOL_CALL(int, get_nprocs_conf, count_cores)

// A sanitizer calls this while it starts up.
TIDYPOOL_WEAK_HOOK __attribute__((no_sanitize("address", "undefined"))) long sysconf(
    int name) noexcept {
  const bool counts_cores = name == _SC_NPROCESSORS_ONLN || name == _SC_NPROCESSORS_CONF;
  return counts_cores && controlled != nullptr ? core_count : __sysconf(name);
}

}  // namespace tidypool::scheduler
