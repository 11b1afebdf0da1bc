// Starting, joining and naming threads.

#include <sched.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>

#include "proptests/scheduler/runtime/hooks/mutex.hpp"
#include "proptests/scheduler/runtime/real.hpp"

namespace tidypool::scheduler {
namespace {

constexpr action joins{.code = op::join, .does = "joins", .waits = "waits to join"};

thread& thread_of(const entry& in, pthread_t handle) {
  thread* found = in->find(handle);
  if (found == nullptr) {
    in->give_up(reason::unsupported, "the body uses a thread that this schedule did not start");
  }
  return *found;
}

int join_thread(const entry& in, pthread_t handle, void** result, instant deadline) {
  thread& target = thread_of(in, handle);
  if (&target == &in.self()) return EDEADLK;
  if (!target.joinable) return EINVAL;
  const wait_end how =
      in->reach({.what = &joins, .on = &target.life, .waits = &is_free, .deadline = deadline});
  if (how != wait_end::ready) return ETIMEDOUT;
  in->read(target.life);
  in->acquire(&target.life);
  if (!std::exchange(target.joinable, false)) {
    in->fail("crash", "a thread is joined while another thread joins or detaches it");
  }
  in->retire(target);
  if (result != nullptr) *result = target.result;
  return 0;
}

int change_signal_mask(decltype(&sigprocmask) real, int how, const sigset_t* mask,
                       sigset_t* before) {
  const entry in;
  const int result = real(how, mask, before);
  if (in && mask != nullptr) in->note_signal_mask();
  return result;
}

}  // namespace

TIDYPOOL_HOOK int pthread_create(pthread_t* handle, const pthread_attr_t* attributes,
                                 void* (*routine)(void*), void* argument) noexcept {
  const entry in;
  if (!in && &start_outside_a_schedule != nullptr)
    return start_outside_a_schedule(handle, attributes, routine, argument);
  if (!in) return TIDYPOOL_REAL(pthread_create)(handle, attributes, routine, argument);
  if (in->starts_may_fail && !in.self().starts_surely &&
      in->ask(topic::failed_start, 2, true) != 0) {
    ++in->failed_starts;
    in->trace.step("fails to start a thread", {}, nullptr, line_kind::cause);
    return EAGAIN;
  }
  int state = PTHREAD_CREATE_JOINABLE;
  std::size_t stack_size = 0;
  sigset_t mask;
  if (attributes != nullptr) {
    pthread_attr_getdetachstate(attributes, &state);
    pthread_attr_getstacksize(attributes, &stack_size);
  }
  thread& child = in->spawn(routine, argument, stack_size);
  child.joinable = state == PTHREAD_CREATE_JOINABLE;
  if (attributes != nullptr && pthread_attr_getsigmask_np(attributes, &mask) == 0) {
    std::memcpy(&child.signal_mask, &mask, sizeof child.signal_mask);
  }
  *handle = child.handle;
  in->trace.step("starts", {}, &child.life);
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
  return join_thread(in, handle, result,
                     is_valid(time) ? deadline_at(CLOCK_REALTIME, time) : never);
}

TIDYPOOL_HOOK int pthread_clockjoin_np(pthread_t handle, void** result, clockid_t clock,
                                       const timespec* time) {
  const entry in;
  if (!in) return TIDYPOOL_REAL(pthread_clockjoin_np)(handle, result, clock, time);
  if (!is_valid(clock, nullptr)) return EINVAL;
  return join_thread(in, handle, result, is_valid(time) ? deadline_at(clock, time) : never);
}

TIDYPOOL_HOOK int pthread_detach(pthread_t handle) noexcept {
  const entry in;
  if (!in) return TIDYPOOL_REAL(pthread_detach)(handle);
  thread& target = thread_of(in, handle);
  if (!std::exchange(target.joinable, false)) return EINVAL;
  if (target.has_ended()) in->retire(target);
  return 0;
}

TIDYPOOL_HOOK void pthread_exit(void* result) {
  if (controlled != nullptr) controlled->result = result;
  TIDYPOOL_REAL(pthread_exit)(result);
  __builtin_unreachable();
}

TIDYPOOL_HOOK int pthread_cancel(pthread_t handle) {
  const entry in;
  if (!in) return TIDYPOOL_REAL(pthread_cancel)(handle);
  in->give_up(reason::unsupported, "pthread_cancel is not controlled by the scheduler");
}

TIDYPOOL_WEAK_HOOK int pthread_kill(pthread_t handle, int signal) noexcept {
  if (const entry in; in && signal != 0 && handle != in.self().handle) {
    in->give_up(reason::unsupported, "pthread_kill is not controlled by the scheduler");
  }
  return TIDYPOOL_REAL(pthread_kill)(handle, signal);
}

TIDYPOOL_HOOK int pthread_sigmask(int how, const sigset_t* mask, sigset_t* before) noexcept {
  return change_signal_mask(TIDYPOOL_REAL(pthread_sigmask), how, mask, before);
}

TIDYPOOL_WEAK_HOOK int sigprocmask(int how, const sigset_t* mask, sigset_t* before) noexcept {
  return change_signal_mask(TIDYPOOL_REAL(sigprocmask), how, mask, before);
}

// Code that spins only if it has a second core takes the same steps on every machine.
TIDYPOOL_HOOK int sched_getaffinity(pid_t process, std::size_t size, cpu_set_t* cores) noexcept {
  if (controlled == nullptr) return TIDYPOOL_REAL(sched_getaffinity)(process, size, cores);
  CPU_ZERO_S(size, cores);
  CPU_SET_S(0, size, cores);
  CPU_SET_S(1, size, cores);
  return 0;
}

// Fibers share one kernel thread, so each is given the name and the id of its seat.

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

// glibc knows of no guard on a stack that it was given, and Rust's runtime insists on one.
TIDYPOOL_HOOK int pthread_getattr_np(pthread_t handle, pthread_attr_t* attributes) noexcept {
  const int error = TIDYPOOL_REAL(pthread_getattr_np)(handle, attributes);
  if (error == 0 && controlled != nullptr) pthread_attr_setguardsize(attributes, getpagesize());
  return error;
}

TIDYPOOL_HOOK pid_t gettid() noexcept {
  const entry in;
  if (!in) return TIDYPOOL_REAL(gettid)();
  return in.self().id = in.self().number == 0 ? getpid() : in.self().seat->id;
}

}  // namespace tidypool::scheduler
