// Calls that change what the kernel keeps of the process, which no rollback of memory puts back.

#include <pthread.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <ctime>

#include "proptests/scheduler/runtime/engine.hpp"
#include "proptests/scheduler/runtime/heap.hpp"
#include "proptests/scheduler/runtime/real.hpp"

namespace tidypool::scheduler {
namespace {

using any_call = long (*)(long, long, long, long, long, long, long);

void spend() {
  if (controlled != nullptr) process_is_spent = true;
}

void forget_mapping(const void* start, std::size_t size) {
  spend();
  if (const entry in; in->known_memory() != nullptr) in->memory().forget(start, size);
}

/// From now on, something other than the schedule's threads may end a wait.
void open_to_the_world() {
  const entry in;
  if (!in) return;
  process_is_spent = in->descriptors.all_exposed = true;
  in->descriptors.update_waiters();
}

void leave_the_schedule() {
  if (controlled == nullptr) return;
  controlled = nullptr;
  engine::active = nullptr;
  heap::serves_this_thread = false;
}

[[gnu::constructor]] void watch_forks() {
  pthread_atfork(open_to_the_world, nullptr, leave_the_schedule);
}

/// To the kernel, 0 is the thread that all fibers share.
id_t own_id_for_0(int kind, id_t who) {
  return controlled != nullptr && kind == PRIO_PROCESS && who == 0 ? gettid() : who;
}

}  // namespace

// Each takes at most seven integers or pointers, which are passed on unread.
#define TIDYPOOL_BEFORE(name, first)                                          \
  TIDYPOOL_WEAK_HOOK long tidypool_##name(long, long, long, long, long, long, \
                                          long) __asm__(#name);               \
  __attribute__((no_sanitize("address", "undefined"))) long tidypool_##name(  \
      long a, long b, long c, long d, long e, long f, long g) {               \
    if (controlled != nullptr) first();                                       \
    return TIDYPOOL_REAL_AS(any_call, #name)(a, b, c, d, e, f, g);            \
  }

TIDYPOOL_BEFORE(chdir, spend)
TIDYPOOL_BEFORE(fchdir, spend)
TIDYPOOL_BEFORE(umask, spend)
TIDYPOOL_BEFORE(nice, spend)
TIDYPOOL_BEFORE(setsid, spend)
TIDYPOOL_BEFORE(setpgid, spend)
TIDYPOOL_BEFORE(setrlimit, spend)
TIDYPOOL_BEFORE(setrlimit64, spend)
TIDYPOOL_BEFORE(prlimit, spend)
TIDYPOOL_BEFORE(sigaction, spend)
TIDYPOOL_BEFORE(signal, spend)
TIDYPOOL_BEFORE(sigaltstack, spend)
TIDYPOOL_BEFORE(mmap, spend)
TIDYPOOL_BEFORE(mmap64, spend)
TIDYPOOL_BEFORE(mremap, spend)
TIDYPOOL_BEFORE(mprotect, spend)
TIDYPOOL_BEFORE(madvise, spend)
TIDYPOOL_BEFORE(dlclose, spend)
TIDYPOOL_BEFORE(freopen, spend)
TIDYPOOL_BEFORE(closefrom, spend)
TIDYPOOL_BEFORE(close_range, spend)
TIDYPOOL_BEFORE(sched_setaffinity, spend)
TIDYPOOL_BEFORE(sched_setscheduler, spend)
TIDYPOOL_BEFORE(pthread_setaffinity_np, spend)
TIDYPOOL_BEFORE(pthread_setschedparam, spend)
TIDYPOOL_BEFORE(alarm, open_to_the_world)
TIDYPOOL_BEFORE(setitimer, open_to_the_world)
TIDYPOOL_BEFORE(clone, open_to_the_world)
TIDYPOOL_BEFORE(posix_spawn, open_to_the_world)
TIDYPOOL_BEFORE(posix_spawnp, open_to_the_world)
TIDYPOOL_BEFORE(popen, open_to_the_world)
TIDYPOOL_BEFORE(system, open_to_the_world)

TIDYPOOL_WEAK_HOOK int unmap_memory(void*, std::size_t) __asm__("munmap");
TIDYPOOL_WEAK_HOOK int set_priority(int, id_t, int) __asm__("setpriority");
TIDYPOOL_WEAK_HOOK int get_priority(int, id_t) __asm__("getpriority");
TIDYPOOL_WEAK_HOOK int control_process(int, char*, long, long, long) __asm__("prctl");

__attribute__((no_sanitize("address", "undefined"))) int unmap_memory(void* start,
                                                                      std::size_t size) {
  if (controlled != nullptr) forget_mapping(start, size);
  return TIDYPOOL_REAL_AS(decltype(&unmap_memory), "munmap")(start, size);
}

TIDYPOOL_WEAK_HOOK int timer_create(clockid_t clock, sigevent* how, timer_t* made) noexcept {
  if (const entry in; in && how != nullptr && how->sigev_notify == SIGEV_THREAD) {
    in->give_up(reason::unsupported, "a SIGEV_THREAD timer is not controlled by the scheduler");
  }
  open_to_the_world();
  return TIDYPOOL_REAL(timer_create)(clock, how, made);
}

int set_priority(int kind, id_t who, int niceness) {
  spend();
  return TIDYPOOL_REAL_AS(decltype(&set_priority), "setpriority")(kind, own_id_for_0(kind, who),
                                                                  niceness);
}

int get_priority(int kind, id_t who) {
  return TIDYPOOL_REAL_AS(decltype(&get_priority), "getpriority")(kind, own_id_for_0(kind, who));
}

int control_process(int option, char* first, long second, long third, long fourth) {
  constexpr std::size_t name_size = 16;
  if (const entry in; in && option == PR_SET_NAME) {
    in->rename(in.self(), std::string_view(first).substr(0, name_size - 1));
    return 0;
  }
  if (controlled != nullptr && option == PR_GET_NAME) {
    return pthread_getname_np(pthread_self(), first, name_size);
  }
  spend();
  return TIDYPOOL_REAL_AS(decltype(&control_process), "prctl")(option, first, second, third,
                                                               fourth);
}

}  // namespace tidypool::scheduler
