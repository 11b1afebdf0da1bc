// Starting, joining and naming threads.

#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>

#include "proptests/scheduler/runtime/hooks/mutex.hpp"
#include "proptests/scheduler/runtime/hooks/thread.hpp"
#include "proptests/scheduler/runtime/kernel/cancellation.hpp"
#include "proptests/scheduler/runtime/kernel/models.hpp"
#include "proptests/scheduler/runtime/real.hpp"

namespace tidypool::scheduler {
namespace {

constexpr action joins{.code = op::join, .does = "joins", .waits = "waits to join"};

struct for_the_end final : waiting {
  bool is_over(const thread& waiter) const override { return is_free.is_over(waiter); }
  std::uint8_t blocked_by(const thread&) const override { return is_owned; }
  bool is_interruptible() const override { return true; }
};
constexpr for_the_end has_come_to_an_end;

int join_thread(const entry& in, pthread_t handle, void** result, instant deadline) {
  thread& target = thread_of(in, handle);
  if (&target == &in.self()) return EDEADLK;
  if (!target.joinable) return EINVAL;
  const intent step{
      .what = &joins, .on = &target.life, .waits = &has_come_to_an_end, .deadline = deadline};
  wait_end how = wait_end::interrupted;
  while (how == wait_end::interrupted) {
    if (!target.has_ended() && deadline != 0) test_cancellation(in);
    how = in->reach(step);
  }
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

/// The hooks and the kernel's signals would overflow a smaller one.
stack_t stack_given_in(const pthread_attr_t& attributes) {
  constexpr std::size_t smallest = 64 << 10;
  stack_t given{};
  pthread_attr_getstack(&attributes, &given.ss_sp, &given.ss_size);
  const bool has_one = std::uintptr_t(given.ss_sp) + given.ss_size != 0 && given.ss_sp != nullptr;
  return has_one && given.ss_size >= smallest && can_change_stacks() ? given : stack_t{};
}

}  // namespace

thread& thread_of(const entry& in, pthread_t handle) {
  thread* found = in->find(handle);
  if (found == nullptr) {
    in->give_up(reason::unsupported, "the body uses a thread that this schedule did not start");
  }
  return *found;
}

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
  const stack_t given = attributes != nullptr ? stack_given_in(*attributes) : stack_t{};
  thread* const started = in->spawn(routine, argument, given.ss_sp != nullptr ? 0 : stack_size);
  if (started == nullptr) return in->trace.step("fails to start a thread"), EAGAIN;
  thread& child = *started;
  child.given_stack = given;
  child.joinable = state == PTHREAD_CREATE_JOINABLE;
  if (attributes != nullptr && pthread_attr_getsigmask_np(attributes, &mask) == 0) {
    child.signals.mask = set_at(&mask);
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
  const entry in;
  if (in) in.self().result = result, in.self().cancellation.is_held_off = true;
  TIDYPOOL_REAL(pthread_exit)(result);
  __builtin_unreachable();
}

long models::exit_thread(const entry& in, const system_call&) {
  in->give_up(reason::unsupported, "a thread ends by a system call of its own");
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
  const entry in;
  const thread* const known = in ? in->find(handle) : nullptr;
  int error = 0;
  if (known == nullptr) {
    error = TIDYPOOL_REAL(pthread_getattr_np)(handle, attributes);
  } else {
    const program_code out(in.self());  // It allocates for the program.
    error = TIDYPOOL_REAL(pthread_getattr_np)(handle, attributes);
  }
  if (error != 0 || known == nullptr) return error;
  const stack_t& given = known->given_stack;
  return given.ss_sp != nullptr ? pthread_attr_setstack(attributes, given.ss_sp, given.ss_size)
                                : pthread_attr_setguardsize(attributes, getpagesize());
}

long models::gettid(const entry& in, const system_call&) {
  return in.self().id = in.self().number == 0 ? getpid() : in.self().seat->id;
}

TIDYPOOL_CALL(pid_t, gettid, models::gettid)

}  // namespace tidypool::scheduler
