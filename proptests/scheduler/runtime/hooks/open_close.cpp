// The making and closing of descriptors, and timerfd.

#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include <cstdio>

#include "proptests/scheduler/runtime/hooks/descriptor_calls.hpp"

namespace tidypool::scheduler {
namespace {

long make_pair_at(const entry& in, const system_call& call, std::size_t index) {
  // A static sanitizer makes pipes for its report, with its locks held.
  if (!sanitizer::makes_its_own_system_calls()) step_around(in, call);
  in->write(in->descriptors.all);
  const long result = call.make();
  const int* const ends = call.get<const int*>(index);
  if (result == 0) in->descriptors.add_pair(ends[0], ends[1]);
  return result;
}

void show_closing(const entry& in, int descriptor) {
  if (memory* const watcher = in->known_memory()) {
    watcher->use_descriptor(descriptor, true, __builtin_return_address(0));
    watcher->descriptors.hang_up(in.self().number, descriptor);
  }
}

/// Makes a call that closes the descriptor, and that may so end another thread's wait.
long closing(const entry& in, const system_call& call, int descriptor) {
  const bool is_inside = in->descriptors.is_inside(descriptor);
  in->write(in->descriptors.all);
  if (call.is_a_step()) in->trace.step("closes a descriptor"), show_closing(in, descriptor);
  in->descriptors.before_closing(descriptor);
  const long result = call.make();
  const int original = call.get<int>(0);  // Of a dup2.
  if (original != descriptor) in->descriptors.duplicate(original, static_cast<int>(result));
  if (is_inside) step_around(in, call);
  return result;
}

itimerspec setting_of(const virtual_timer& timer, instant now) {
  return {.it_interval = as_timespec(timer.interval),
          .it_value = as_timespec(timer.expiry == never ? 0 : timer.expiry - now)};
}

long close_from(const entry& in, const system_call& call) {
  models::close_range(in, {.arguments = {call.arguments[0], ~0U}, .number = SYS_close_range});
  return 0;
}

}  // namespace

long models::pipe(const entry& in, const system_call& call) { return make_pair_at(in, call, 0); }

long models::socketpair(const entry& in, const system_call& call) {
  return make_pair_at(in, call, 3);
}

long models::eventfd(const entry& in, const system_call& call) {
  begin_changing(in, call);
  const long made = call.make();
  in->descriptors.add(static_cast<int>(made));
  return made;
}

long models::dup(const entry& in, const system_call& call) {
  begin_changing(in, call);
  const long copy = call.make();
  in->descriptors.duplicate(call.get<int>(0), static_cast<int>(copy));
  return copy;
}

long models::dup2(const entry& in, const system_call& call) {
  step_around(in, call);
  const int original = call.get<int>(0), copy = call.get<int>(1);
  if (original == copy || ::fcntl(original, F_GETFD) < 0) return call.make();
  return closing(in, call, copy);
}

long models::fcntl(const entry& in, const system_call& call) {
  switch (call.get<int>(1)) {
    case F_DUPFD:
    case F_DUPFD_CLOEXEC:
      return dup(in, call);
    case F_GETFD:
    case F_GETFL:
      return in->read(in->descriptors.all), call.make();
    case F_SETLKW:
    case F_OFD_SETLKW:
    case F_OFD_SETLK:
      return lock_range(in, call);
    default:
      return use_file(in, call);
  }
}

long models::close(const entry& in, const system_call& call) {
  step_or_cancel(in, call);
  return closing(in, call, call.get<int>(0));
}

long models::close_range(const entry& in, const system_call& call) {
  begin_changing(in, call, "closes descriptors");
  process_is_spent = true;
  const bool only_marks = (call.get<unsigned>(2) & CLOSE_RANGE_CLOEXEC) != 0;
  if (!only_marks) in->descriptors.before_closing(call.get<unsigned>(0), call.get<unsigned>(1));
  return call.make();
}

long models::epoll_ctl(const entry& in, const system_call& call) {
  const int set = call.get<int>(0), member = call.get<int>(2);
  begin_changing(in, call, "changes an epoll set");
  const long result = call.make();
  if (result == 0 && call.get<int>(1) != EPOLL_CTL_DEL) {
    in->descriptors.add_to_set(set, member);
    if (descriptor_edges* const edges = edges_for(in)) {
      edges->send(in.self().number, set);
      edges->add_to_set(set, member, *call.get<const epoll_event*>(3));
    }
  }
  step_around(in, call);
  return result;
}

long models::timerfd_create(const entry& in, const system_call& call) {
  begin_changing(in, call);
  const long real = real_syscall(SYS_timerfd_create, call.arguments[0], call.arguments[1]);
  if (real < 0) return real;
  real_syscall(SYS_close, real);  // It has checked the arguments.
  const int descriptor = ::eventfd(0, call.get<int>(1));
  const virtual_timer timer{call.get<clockid_t>(0)};
  in->descriptors.add(descriptor, std::make_shared<virtual_timer>(timer));
  return descriptor;
}

long models::timerfd_gettime(const entry& in, const system_call& call) {
  const virtual_timer* const timer = in->descriptors.timer_of(call.get<int>(0));
  if (timer == nullptr) return call.make();
  in->read(in->descriptors.all);
  in->descriptors.fire_timers(in->clock.now());
  sanitizer::show_write(call.get<void*>(1), sizeof(itimerspec));
  *call.get<itimerspec*>(1) = setting_of(*timer, in->clock.now());
  return 0;
}

long models::timerfd_settime(const entry& in, const system_call& call) {
  const int descriptor = call.get<int>(0);
  begin_changing(in, call, "sets a timer");
  virtual_timer* const timer = in->descriptors.timer_of(descriptor);
  if (timer == nullptr) return call.make();
  const auto [interval, value] = *call.get<const itimerspec*>(2);
  if (!is_length(&interval) || !is_length(&value)) return failure(EINVAL);
  in->descriptors.fire_timers(in->clock.now());
  if (descriptor_edges* const edges = edges_for(in)) edges->send(in.self().number, descriptor);
  if (auto* const before = call.get<itimerspec*>(3)) {
    sanitizer::show_write(before, sizeof *before);
    *before = setting_of(*timer, in->clock.now());
  }
  if (std::uint64_t unread = 0; std::exchange(timer->fired, false)) {
    real_syscall(SYS_read, descriptor, word(&unread), sizeof unread);
  }
  const bool is_absolute = (call.get<int>(1) & TFD_TIMER_ABSTIME) != 0;
  timer->interval = deadline_after(&interval) - in->clock.now();
  timer->expiry = value.tv_sec == 0 && value.tv_nsec == 0 ? never
                  : is_absolute                           ? deadline_at(timer->clock, &value)
                                                          : deadline_after(&value);
  in->descriptors.fire_timers(in->clock.now());
  in->descriptors.update_waiters();
  step_around(in, call);
  return 0;
}

TIDYPOOL_CALL(int, pipe, models::pipe)
TIDYPOOL_CALL(int, pipe2, models::pipe)
TIDYPOOL_CALL(int, socketpair, models::socketpair)
TIDYPOOL_CALL(int, eventfd, models::eventfd)
TIDYPOOL_CALL(int, epoll_create, models::eventfd)
TIDYPOOL_CALL(int, epoll_create1, models::eventfd)
TIDYPOOL_CALL(int, dup, models::dup)
TIDYPOOL_CALL(int, dup2, models::dup2)
TIDYPOOL_CALL(int, dup3, models::dup2)
TIDYPOOL_CALL(int, fcntl, models::fcntl)
TIDYPOOL_CALL(int, fcntl64, models::fcntl)
TIDYPOOL_CALL(int, close, models::close)
TIDYPOOL_CALL(int, close_range, models::close_range)
TIDYPOOL_CALL(int, closefrom, close_from)
TIDYPOOL_CALL(int, epoll_ctl, models::epoll_ctl)
TIDYPOOL_CALL(int, timerfd_create, models::timerfd_create)
TIDYPOOL_CALL(int, timerfd_gettime, models::timerfd_gettime)
TIDYPOOL_CALL(int, timerfd_settime, models::timerfd_settime)

TIDYPOOL_WEAK_HOOK int fclose(std::FILE* file) {
  if (const entry in; in) {
    begin_changing(in, {}, "closes a file");
    show_closing(in, fileno(file));
    if (!dispatch::is_on()) in->descriptors.before_closing(fileno(file));
  }
  return TIDYPOOL_REAL_AS(int (*)(std::FILE*), "fclose")(file);
}

}  // namespace tidypool::scheduler
