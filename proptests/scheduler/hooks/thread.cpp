// Starting, joining and naming threads.

#include <sched.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>

#include "proptests/scheduler/engine/engine.hpp"
#include "proptests/scheduler/engine/real.hpp"
#include "proptests/scheduler/hooks/time.hpp"

namespace tidypool::scheduler {
namespace {

constexpr action joins{.does = "joins", .waits = "waits to join"};

thread& thread_of(const entry& in, pthread_t handle) {
  thread* found = in->find(handle);
  if (found == nullptr) {
    in->stop(ending::undecided, "the body uses a thread that this schedule did not start");
  }
  return *found;
}

int join_thread(const entry& in, pthread_t handle, void** result, instant deadline) {
  thread& target = thread_of(in, handle);
  if (&target == &in.self()) return EDEADLK;
  if (!target.joinable) return EINVAL;
  const auto ended = [](const thread& someone) { return someone.next.on->owner == nullptr; };
  const move how =
      in->reach({.what = &joins, .on = &target.life, .ready = ended, .deadline = deadline});
  if (how != move::run) return ETIMEDOUT;
  in->read(target.life);
  sanitizer::acquire(&target.life);
  target.joinable = false;
  if (result != nullptr) *result = target.result;
  return 0;
}

}  // namespace

TIDYPOOL_HOOK int pthread_create(pthread_t* handle, const pthread_attr_t* attributes,
                                 void* (*routine)(void*), void* argument) noexcept {
  const entry in;
  if (!in) return TIDYPOOL_REAL(pthread_create)(handle, attributes, routine, argument);
  int state = PTHREAD_CREATE_JOINABLE;
  if (attributes != nullptr) pthread_attr_getdetachstate(attributes, &state);
  thread& child = in->spawn(routine, argument);
  child.joinable = state == PTHREAD_CREATE_JOINABLE;
  *handle = child.handle;
  in->trace_step("starts", {}, &child.life);
  in->reach({.what = &goes_on});
  return 0;
}

TIDYPOOL_HOOK int pthread_join(pthread_t handle, void** result) {
  const entry in;
  return in ? join_thread(in, handle, result, never) : TIDYPOOL_REAL(pthread_join)(handle, result);
}

TIDYPOOL_HOOK int pthread_tryjoin_np(pthread_t handle, void** result) noexcept {
  const entry in;
  if (!in) return TIDYPOOL_REAL(pthread_tryjoin_np)(handle, result);
  const int error = join_thread(in, handle, result, 0);
  return error == ETIMEDOUT ? EBUSY : error;
}

TIDYPOOL_HOOK int pthread_timedjoin_np(pthread_t handle, void** result, const timespec* time) {
  const entry in;
  if (!in) return TIDYPOOL_REAL(pthread_timedjoin_np)(handle, result, time);
  return join_thread(in, handle, result, deadline_at(CLOCK_REALTIME, time));
}

TIDYPOOL_HOOK int pthread_clockjoin_np(pthread_t handle, void** result, clockid_t clock,
                                       const timespec* time) {
  const entry in;
  if (!in) return TIDYPOOL_REAL(pthread_clockjoin_np)(handle, result, clock, time);
  return join_thread(in, handle, result, deadline_at(clock, time));
}

TIDYPOOL_HOOK int pthread_detach(pthread_t handle) noexcept {
  const entry in;
  if (!in) return TIDYPOOL_REAL(pthread_detach)(handle);
  return std::exchange(thread_of(in, handle).joinable, false) ? 0 : EINVAL;
}

TIDYPOOL_HOOK void pthread_exit(void* result) {
  if (controlled != nullptr) throw thread_exit{result};
  TIDYPOOL_REAL(pthread_exit)(result);
  __builtin_unreachable();
}

TIDYPOOL_HOOK int pthread_cancel(pthread_t handle) {
  const entry in;
  if (!in) return TIDYPOOL_REAL(pthread_cancel)(handle);
  in->stop(ending::undecided, "pthread_cancel is not controlled by the scheduler");
}

// Code that spins only if it has a second core takes the same steps on every machine.
TIDYPOOL_HOOK int sched_getaffinity(pid_t process, std::size_t size, cpu_set_t* cores) noexcept {
  if (controlled == nullptr) return TIDYPOOL_REAL(sched_getaffinity)(process, size, cores);
  CPU_ZERO_S(size, cores);
  CPU_SET_S(0, size, cores);
  CPU_SET_S(1, size, cores);
  return 0;
}

// Fibers share one kernel thread, so the kernel can tell them apart neither by name nor by id.

TIDYPOOL_HOOK int pthread_setname_np(pthread_t handle, const char* name) noexcept {
  const entry in;
  if (!in) return TIDYPOOL_REAL(pthread_setname_np)(handle, name);
  constexpr std::size_t longest_name = 15;
  if (std::string_view(name).size() > longest_name) return ERANGE;
  in->rename(thread_of(in, handle), name);
  return 0;
}

TIDYPOOL_HOOK int pthread_getname_np(pthread_t handle, char* name, std::size_t size) noexcept {
  const entry in;
  if (!in) return TIDYPOOL_REAL(pthread_getname_np)(handle, name, size);
  std::snprintf(name, size, "%s", thread_of(in, handle).name.c_str());
  return 0;
}

TIDYPOOL_HOOK pid_t gettid() noexcept {
  constexpr pid_t above_every_real_id = 1 << 22;
  if (controlled != nullptr) return above_every_real_id + 1 + controlled->number;
  return TIDYPOOL_REAL(gettid)();
}

}  // namespace tidypool::scheduler
