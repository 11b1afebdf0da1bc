// poll, select and epoll_wait. Each waits in virtual time, and then asks the kernel with none.

#include <poll.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/syscall.h>

#include <algorithm>

#include "proptests/scheduler/runtime/hooks/descriptor_calls.hpp"
#include "proptests/scheduler/runtime/real.hpp"

namespace tidypool::scheduler {
namespace {

constexpr timespec no_time{};

instant deadline_in(int milliseconds) {
  const timespec length = as_timespec(instant{milliseconds} * 1'000'000);
  return milliseconds < 0 ? never : deadline_after(&length);
}

void await_any(const entry& in, const char* call, std::vector<pollfd> watched, instant deadline) {
  const bool ready = descriptor_wait(call, std::move(watched), deadline).await();
  if (in->trace.is_on())
    in->trace.step((ready ? "returns from " : "times out in ") + std::string(call), {}, nullptr,
                   ready ? line_kind::step : line_kind::timeout);
}

/// For poll and select, which go on to return what the wait has just found.
void await_and_receive(const entry& in, const char* call, std::vector<pollfd> watched,
                       instant deadline) {
  await_any(in, call, watched, deadline);
  descriptor_edges* const edges = edges_for(in);
  if (edges == nullptr) return;
  timespec at_once{};
  real_syscall(SYS_ppoll, word(watched.data()), std::ssize(watched), word(&at_once));
  for (const pollfd& one : watched) edges->receive(in.self().number, one.fd, one.revents);
}

std::vector<pollfd> as_polled(int count, const fd_set* reads, const fd_set* writes,
                              const fd_set* errors) {
  std::vector<pollfd> watched;
  for (int descriptor = 0; descriptor < std::min(count, FD_SETSIZE); ++descriptor) {
    const auto wanted = [&](const fd_set* set, int event) {
      return set != nullptr && FD_ISSET(descriptor, set) ? event : 0;
    };
    const int events = wanted(reads, POLLIN) | wanted(writes, POLLOUT) | wanted(errors, POLLPRI);
    if (events != 0) watched.push_back({descriptor, static_cast<short>(events), 0});
  }
  return watched;
}

int wait_on_set(const entry& in, int set, epoll_event* events, int most, instant deadline,
                const sigset_t* mask) {
  if (most > 0) await_any(in, "epoll_wait", {{set, POLLIN, 0}}, deadline);
  const auto real = TIDYPOOL_REAL(epoll_pwait);
  const int count = in_sight(in, [&] { return real(set, events, most, 0, mask); });
  if (descriptor_edges* const edges = edges_for(in)) {
    for (int index = 0; index < count; ++index)
      edges->receive_from_set(in.self().number, set, events[index]);
  }
  return count;
}

}  // namespace

TIDYPOOL_WEAK_HOOK int poll(pollfd* watched, nfds_t count, int limit) {
  if (const entry in; in) {
    await_and_receive(in, "poll", {watched, watched + count}, deadline_in(limit));
    limit = 0;
  }
  return TIDYPOOL_REAL(poll)(watched, count, limit);
}

TIDYPOOL_WEAK_HOOK int ppoll(pollfd* watched, nfds_t count, const timespec* limit,
                             const sigset_t* mask) {
  if (const entry in; in && is_length(limit)) {
    await_and_receive(in, "poll", {watched, watched + count}, deadline_after(limit));
    limit = &no_time;
  }
  return TIDYPOOL_REAL(ppoll)(watched, count, limit, mask);
}

TIDYPOOL_WEAK_HOOK int pselect(int count, fd_set* reads, fd_set* writes, fd_set* errors,
                               const timespec* limit, const sigset_t* mask) {
  if (const entry in; in && is_length(limit)) {
    await_and_receive(in, "select", as_polled(count, reads, writes, errors), deadline_after(limit));
    limit = &no_time;
  }
  return TIDYPOOL_REAL(pselect)(count, reads, writes, errors, limit, mask);
}

TIDYPOOL_WEAK_HOOK int select(int count, fd_set* reads, fd_set* writes, fd_set* errors,
                              timeval* limit) {
  const entry in;
  if (!in || (limit != nullptr && (limit->tv_sec < 0 || limit->tv_usec < 0))) {
    return TIDYPOOL_REAL(select)(count, reads, writes, errors, limit);
  }
  const timespec length =
      limit == nullptr ? no_time : timespec{limit->tv_sec, limit->tv_usec * 1000};
  const instant deadline = limit == nullptr ? never : deadline_after(&length);
  await_and_receive(in, "select", as_polled(count, reads, writes, errors), deadline);
  if (deadline != never) {
    const timespec left = as_timespec(std::max<instant>(deadline - in->clock.now(), 0));
    *limit = {left.tv_sec, left.tv_nsec / 1000};
  }
  const auto real = TIDYPOOL_REAL(pselect);
  return in_sight(in, [&] { return real(count, reads, writes, errors, &no_time, nullptr); });
}

TIDYPOOL_WEAK_HOOK int epoll_pwait(int set, epoll_event* events, int most, int limit,
                                   const sigset_t* mask) {
  const entry in;
  if (!in) return TIDYPOOL_REAL(epoll_pwait)(set, events, most, limit, mask);
  return wait_on_set(in, set, events, most, deadline_in(limit), mask);
}

TIDYPOOL_WEAK_HOOK int epoll_wait(int set, epoll_event* events, int most, int limit) {
  return epoll_pwait(set, events, most, limit, nullptr);
}

TIDYPOOL_WEAK_HOOK int epoll_pwait2(int set, epoll_event* events, int most, const timespec* limit,
                                    const sigset_t* mask) {
  const entry in;
  if (!in || !is_length(limit) || most <= 0) {
    return TIDYPOOL_REAL_AS(decltype(&epoll_pwait2), "epoll_pwait2")(set, events, most, limit,
                                                                     mask);
  }
  return wait_on_set(in, set, events, most, deadline_after(limit), mask);
}

// What _FORTIFY_SOURCE calls. The real ones are left to report an overflow.
// NOLINTBEGIN(bugprone-reserved-identifier)
TIDYPOOL_WEAK_HOOK int __poll_chk(pollfd* watched, nfds_t count, int limit, std::size_t room) {
  if (count <= room / sizeof *watched) return poll(watched, count, limit);
  return TIDYPOOL_REAL_AS(decltype(&__poll_chk), "__poll_chk")(watched, count, limit, room);
}

TIDYPOOL_WEAK_HOOK int __ppoll_chk(pollfd* watched, nfds_t count, const timespec* limit,
                                   const sigset_t* mask, std::size_t room) {
  if (count <= room / sizeof *watched) return ppoll(watched, count, limit, mask);
  return TIDYPOOL_REAL_AS(decltype(&__ppoll_chk), "__ppoll_chk")(watched, count, limit, mask, room);
}
// NOLINTEND(bugprone-reserved-identifier)

}  // namespace tidypool::scheduler
