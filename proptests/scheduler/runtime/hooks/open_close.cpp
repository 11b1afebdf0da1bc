// The making and closing of descriptors, and timerfd.

#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>

#include "proptests/scheduler/runtime/hooks/descriptor_calls.hpp"
#include "proptests/scheduler/runtime/real.hpp"

namespace tidypool::scheduler {
namespace {

constexpr action changes_descriptor{.code = op::descriptor, .hides_accesses = true};

int made_inside(int descriptor) {
  if (const entry in; in) in->descriptors.add(descriptor);
  return descriptor;
}

int made_inside(int result, const int ends[2]) {
  if (const entry in; in && result == 0) in->descriptors.add_pair(ends[0], ends[1]);
  return result;
}

int made_as_copy(int original, int copy) {
  if (const entry in; in) in->descriptors.duplicate(original, copy);
  return copy;
}

/// A call that may make a descriptor ready, between two scheduling points if that is inside.
template <class Call>
int changing(int descriptor, std::string_view does, Call call) {
  const entry in;
  if (!in) return call(in);
  const bool inside = in->descriptors.is_inside(descriptor);
  if (inside) {
    in->reach({.what = &changes_descriptor});
    in->write(in->descriptors.all);
    in->trace.step(does);
  }
  const int result = call(in);
  if (inside) in->reach({.what = &changes_descriptor});
  return result;
}

void before_closing(const entry& in, int descriptor) {
  if (memory* const watcher = in->known_memory()) {
    watcher->use_descriptor(descriptor, true, __builtin_return_address(0));
    watcher->descriptors.hang_up(in.self().number, descriptor);
  }
  in->descriptors.before_closing(descriptor);
}

template <class Call>
int closing(int descriptor, Call call) {
  return changing(descriptor, "closes a descriptor", [&](const entry& in) {
    if (in) before_closing(in, descriptor);
    return in_sight(in, call);
  });
}

itimerspec setting_of(const virtual_timer& timer, instant now) {
  return {.it_interval = as_timespec(timer.interval),
          .it_value = as_timespec(timer.expiry == never ? 0 : timer.expiry - now)};
}

}  // namespace

TIDYPOOL_WEAK_HOOK int pipe(int ends[2]) noexcept {
  return made_inside(TIDYPOOL_REAL(pipe)(ends), ends);
}

TIDYPOOL_WEAK_HOOK int pipe2(int ends[2], int flags) noexcept {
  return made_inside(TIDYPOOL_REAL(pipe2)(ends, flags), ends);
}

TIDYPOOL_WEAK_HOOK int socketpair(int domain, int type, int protocol, int ends[2]) noexcept {
  return made_inside(TIDYPOOL_REAL(socketpair)(domain, type, protocol, ends), ends);
}

TIDYPOOL_WEAK_HOOK int eventfd(unsigned count, int flags) noexcept {
  return made_inside(TIDYPOOL_REAL(eventfd)(count, flags));
}

TIDYPOOL_WEAK_HOOK int epoll_create(int size) noexcept {
  return made_inside(TIDYPOOL_REAL(epoll_create)(size));
}

TIDYPOOL_WEAK_HOOK int epoll_create1(int flags) noexcept {
  return made_inside(TIDYPOOL_REAL(epoll_create1)(flags));
}

TIDYPOOL_WEAK_HOOK int dup(int original) noexcept {
  return made_as_copy(original, TIDYPOOL_REAL(dup)(original));
}

TIDYPOOL_WEAK_HOOK int dup2(int original, int copy) noexcept {
  const auto call = TIDYPOOL_REAL(dup2);
  if (original == copy) return call(original, copy);
  return closing(copy, [&] { return call(original, copy); }) < 0 ? -1
                                                                 : made_as_copy(original, copy);
}

TIDYPOOL_WEAK_HOOK int dup3(int original, int copy, int flags) noexcept {
  const auto call = TIDYPOOL_REAL(dup3);
  const int result = closing(copy, [&] { return call(original, copy, flags); });
  return made_as_copy(original, result);
}

TIDYPOOL_WEAK_HOOK int close(int descriptor) {
  return closing(descriptor, [&] { return TIDYPOOL_REAL(close)(descriptor); });
}

TIDYPOOL_WEAK_HOOK int fclose(std::FILE* file) {
  if (const entry in; in) before_closing(in, fileno(file));
  return TIDYPOOL_REAL_AS(int (*)(std::FILE*), "fclose")(file);
}

TIDYPOOL_WEAK_HOOK int shutdown(int socket, int how) noexcept {
  return changing(socket, "shuts a socket down", [&](const entry& in) {
    if (descriptor_edges* const edges = edges_for(in)) edges->hang_up(in.self().number, socket);
    return TIDYPOOL_REAL(shutdown)(socket, how);
  });
}

TIDYPOOL_WEAK_HOOK int epoll_ctl(int set, int operation, int member, epoll_event* event) noexcept {
  return changing(set, "changes an epoll set", [&](const entry& in) {
    const auto real = TIDYPOOL_REAL(epoll_ctl);
    const int result = in_sight(in, [&] { return real(set, operation, member, event); });
    if (!in || result != 0) return result;
    if (!in->descriptors.is_inside(member)) in->descriptors.expose(set);
    if (descriptor_edges* const edges = edges_for(in); edges && operation != EPOLL_CTL_DEL) {
      edges->send(in.self().number, set);
      edges->add_to_set(set, member, *event);
    }
    return result;
  });
}

TIDYPOOL_WEAK_HOOK int timerfd_create(clockid_t clock, int flags) noexcept {
  const entry in;
  const int real = TIDYPOOL_REAL(timerfd_create)(clock, flags);
  if (!in || real < 0) return real;
  close(real);  // It has checked the arguments.
  const int descriptor = eventfd(0, flags);
  in->descriptors.add(descriptor, std::make_shared<virtual_timer>(virtual_timer{clock}));
  return descriptor;
}

TIDYPOOL_WEAK_HOOK int timerfd_gettime(int descriptor, itimerspec* setting) noexcept {
  const entry in;
  const virtual_timer* const timer = in ? in->descriptors.timer_of(descriptor) : nullptr;
  if (timer == nullptr) return TIDYPOOL_REAL(timerfd_gettime)(descriptor, setting);
  in->read(in->descriptors.all);
  in->descriptors.fire_timers(in->clock.now());
  sanitizer::show_write(setting, sizeof *setting);
  *setting = setting_of(*timer, in->clock.now());
  return 0;
}

TIDYPOOL_WEAK_HOOK int timerfd_settime(int descriptor, int flags, const itimerspec* wanted,
                                       itimerspec* before) noexcept {
  return changing(descriptor, "sets a timer", [&](const entry& in) {
    virtual_timer* const timer = in ? in->descriptors.timer_of(descriptor) : nullptr;
    if (timer == nullptr) return TIDYPOOL_REAL(timerfd_settime)(descriptor, flags, wanted, before);
    const auto [interval, value] = *wanted;
    if (!is_length(&interval) || !is_length(&value)) return errno = EINVAL, -1;
    in->descriptors.fire_timers(in->clock.now());
    if (descriptor_edges* const edges = edges_for(in)) edges->send(in.self().number, descriptor);
    if (before != nullptr) {
      sanitizer::show_write(before, sizeof *before);
      *before = setting_of(*timer, in->clock.now());
    }
    if (std::uint64_t unread = 0; std::exchange(timer->fired, false)) {
      real_syscall(SYS_read, descriptor, word(&unread), sizeof unread);
    }
    timer->interval = deadline_after(&interval) - in->clock.now();
    timer->expiry = value.tv_sec == 0 && value.tv_nsec == 0 ? never
                    : (flags & TFD_TIMER_ABSTIME) != 0      ? deadline_at(timer->clock, &value)
                                                            : deadline_after(&value);
    in->descriptors.fire_timers(in->clock.now());
    in->descriptors.update_waiters();
    return 0;
  });
}

}  // namespace tidypool::scheduler
