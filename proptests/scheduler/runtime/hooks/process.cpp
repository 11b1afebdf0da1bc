// Calls that change what the kernel keeps of the process, which no rollback of memory puts back.

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include <cstdio>

#include "proptests/scheduler/runtime/kernel/mappings.hpp"
#include "proptests/scheduler/runtime/kernel/models.hpp"

namespace tidypool::scheduler {
namespace {

/// To the kernel, 0 is the thread that all fibers share.
system_call with_own_id_for_0(const entry& in, const system_call& call) {
  const bool means_itself = call.get<int>(0) == PRIO_PROCESS && call.get<id_t>(1) == 0;
  return means_itself ? call.with(1, models::gettid(in, call)) : call;
}

/// libc would signal every thread to do the same, though a fiber's own has lent its stack out.
/// `Order` lists where each argument of the system call comes from; -1 leaves an id as it is.
template <long Number, int... Order>
long change_ids(const entry& in, const system_call& call) {
  if (!in->shares_one_thread()) return models::spend(in, call);
  return models::spend(in, {.arguments = {(Order < 0 ? -1 : call.arguments[std::max(Order, 0)])...},
                            .number = Number});
}
constexpr model& set_user = change_ids<SYS_setuid, 0>;
constexpr model& set_group = change_ids<SYS_setgid, 0>;
constexpr model& set_effective_user = change_ids<SYS_setresuid, -1, 0, -1>;
constexpr model& set_effective_group = change_ids<SYS_setresgid, -1, 0, -1>;
constexpr model& set_two_users = change_ids<SYS_setreuid, 0, 1>;
constexpr model& set_two_groups = change_ids<SYS_setregid, 0, 1>;
constexpr model& set_all_users = change_ids<SYS_setresuid, 0, 1, 2>;
constexpr model& set_all_groups = change_ids<SYS_setresgid, 0, 1, 2>;
constexpr model& set_other_groups = change_ids<SYS_setgroups, 0, 1>;

/// For a function that may run the program's code, or that makes its calls inside libc.
long spend_in_libc(const entry& in, const system_call& call) {
  process_is_spent = true;
  const program_code out(in.self());
  const auto [a, b, c, d, e, f] = call.arguments;
  return call.function(a, b, c, d, e, f);
}

}  // namespace

long models::spend(const entry&, const system_call& call) {
  process_is_spent = true;
  return call.make();
}

long models::mmap(const entry&, const system_call& call) {
  const bool replaces = (call.get<int>(3) & MAP_FIXED) != 0;
  const auto size = call.get<std::size_t>(1);
  if (replaces) mappings::change(call.get<void*>(0), size);
  if ((call.get<int>(2) & PROT_EXEC) != 0) process_is_spent = true;  // Others may bind to its code.
  const long start = call.make();
  if (start != -1 && !replaces) mappings::add(call.with(0, start).get<void*>(0), size);
  return start;
}

long models::munmap(const entry& in, const system_call& call) {
  const void* const start = call.get<void*>(0);
  const auto size = call.get<std::size_t>(1);
  if (in->known_memory() != nullptr) in->memory().forget(start, size);
  const long result = call.make();
  if (result == 0) mappings::remove(start, size);
  return result;
}

long models::mprotect(const entry&, const system_call& call) {
  mappings::change(call.get<void*>(0), call.get<std::size_t>(1));
  return call.make();
}

long models::prctl(const entry& in, const system_call& call) {
  constexpr std::size_t name_size = 16;
  char* const name = call.get<char*>(1);
  switch (call.get<int>(0)) {
    case PR_SET_NAME:
      return in->rename(in.self(), std::string_view(name).substr(0, name_size - 1)), 0;
    case PR_GET_NAME:
      return std::snprintf(name, name_size, "%s", in.self().name.c_str()), 0;
    default:
      return spend(in, call);
  }
}

long models::prlimit(const entry& in, const system_call& call) {
  return call.arguments[2] != 0 ? spend(in, call) : call.make();
}

long models::setpriority(const entry& in, const system_call& call) {
  return spend(in, with_own_id_for_0(in, call));
}

long models::getpriority(const entry& in, const system_call& call) {
  return with_own_id_for_0(in, call).make();
}

TIDYPOOL_CALL(long, mmap, models::mmap)
TIDYPOOL_CALL(long, mmap64, models::mmap)
TIDYPOOL_CALL(int, munmap, models::munmap)
TIDYPOOL_CALL(int, mprotect, models::mprotect)
TIDYPOOL_CALL(int, madvise, models::mprotect)
TIDYPOOL_CALL(long, mremap, models::spend)
TIDYPOOL_CALL(int, prctl, models::prctl)
TIDYPOOL_CALL(int, prlimit, models::prlimit)
TIDYPOOL_CALL(int, setpriority, models::setpriority)
TIDYPOOL_CALL(int, getpriority, models::getpriority)
TIDYPOOL_CALL(int, chdir, models::spend)
TIDYPOOL_CALL(int, fchdir, models::spend)
TIDYPOOL_CALL(int, umask, models::spend)
TIDYPOOL_CALL(int, nice, models::spend)
TIDYPOOL_CALL(int, setsid, models::spend)
TIDYPOOL_CALL(int, setpgid, models::spend)
TIDYPOOL_CALL(int, setrlimit, models::spend)
TIDYPOOL_CALL(int, setrlimit64, models::spend)
TIDYPOOL_CALL(int, sched_setscheduler, models::spend)
TIDYPOOL_CALL(int, pthread_setschedparam, models::spend)
TIDYPOOL_CALL(int, dlclose, spend_in_libc)
TIDYPOOL_CALL(int, setuid, set_user)
TIDYPOOL_CALL(int, setgid, set_group)
TIDYPOOL_CALL(int, seteuid, set_effective_user)
TIDYPOOL_CALL(int, setegid, set_effective_group)
TIDYPOOL_CALL(int, setreuid, set_two_users)
TIDYPOOL_CALL(int, setregid, set_two_groups)
TIDYPOOL_CALL(int, setresuid, set_all_users)
TIDYPOOL_CALL(int, setresgid, set_all_groups)
TIDYPOOL_CALL(int, setgroups, set_other_groups)

}  // namespace tidypool::scheduler
