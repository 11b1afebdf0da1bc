// poll, select and epoll_wait. Each waits in virtual time, and then asks the kernel with none.

#include <poll.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/syscall.h>

#include <algorithm>

#include "proptests/scheduler/runtime/hooks/descriptor_calls.hpp"

namespace tidypool::scheduler {
namespace {

instant deadline_in(int milliseconds) {
  const timespec length = as_timespec(milliseconds * millisecond);
  return milliseconds < 0 ? never : deadline_after(&length);
}

/// Returns false, with errno set, if a signal has ended the call.
bool await_any(const entry& in, const char* call, std::vector<pollfd> watched, instant deadline,
               const void* mask) {
  if (mask != nullptr && signal_table::has_handlers()) in->reach({.what = &goes_on});
  const mask_for_a_wait masked(mask);
  const wait_end how = descriptor_wait(call, std::move(watched), deadline).await(in, false);
  if (how == wait_end::interrupted) return errno = EINTR, false;
  if (in->trace.is_on()) {
    const bool ready = how == wait_end::ready;
    in->trace.step((ready ? "returns from " : "times out in ") + std::string(call), {}, nullptr,
                   ready ? line_kind::step : line_kind::timeout);
  }
  return true;
}

/// For poll and select, which go on to return what the wait has just found.
bool await_and_receive(const entry& in, const char* call, std::vector<pollfd> watched,
                       instant deadline, const void* mask = nullptr) {
  if (!await_any(in, call, watched, deadline, mask)) return false;
  descriptor_edges* const edges = edges_for(in);
  if (edges == nullptr) return true;
  timespec at_once{};
  real_syscall(SYS_ppoll, word(watched.data()), std::ssize(watched), word(&at_once));
  for (const pollfd& one : watched) edges->receive(in.self().number, one.fd, one.revents);
  return true;
}

std::vector<pollfd> polled_by(const system_call& call) {
  return {call.get<pollfd*>(0), call.get<pollfd*>(0) + call.get<unsigned>(1)};
}

std::vector<pollfd> selected_by(const system_call& call) {
  std::vector<pollfd> watched;
  for (int descriptor = 0; descriptor < std::min(call.get<int>(0), FD_SETSIZE); ++descriptor) {
    const auto wanted = [&](std::size_t index, int event) {
      const auto* const set = call.get<const fd_set*>(index);
      return set != nullptr && FD_ISSET(descriptor, set) ? event : 0;
    };
    const int events = wanted(1, POLLIN) | wanted(2, POLLOUT) | wanted(3, POLLPRI);
    if (events != 0) watched.push_back({descriptor, static_cast<short>(events), 0});
  }
  return watched;
}

instant time_until(const entry& in, instant deadline) {
  return std::max<instant>(deadline - in->clock.now(), 0);
}

long wait_on_set(const entry& in, const system_call& call, instant deadline, const void* mask) {
  const int set = call.get<int>(0), most = call.get<int>(2);
  auto* const events = call.get<epoll_event*>(1);
  if (most > 0 && !await_any(in, "epoll_wait", {{set, POLLIN, 0}}, deadline, mask)) return -1;
  const auto real = TIDYPOOL_REAL(epoll_wait);
  const int count = in_sight(in, [&] { return real(set, events, most, 0); });
  if (descriptor_edges* const edges = edges_for(in)) {
    for (int index = 0; index < count; ++index) {
      edges->receive_from_set(in.self().number, set, events[index]);
    }
  }
  return count;
}

/// What _FORTIFY_SOURCE calls, with the size of the array last. The real one reports an overflow.
template <model& Does, std::size_t Last>
long if_the_array_fits(const entry& in, const system_call& call) {
  const bool fits = call.get<nfds_t>(1) <= call.get<std::size_t>(Last) / sizeof(pollfd);
  return fits ? Does(in, call) : call.make();
}
constexpr model& checked_poll = if_the_array_fits<models::poll, 3>;
constexpr model& checked_ppoll = if_the_array_fits<models::ppoll, 4>;

}  // namespace

long models::poll(const entry& in, const system_call& call) {
  if (!await_and_receive(in, "poll", polled_by(call), deadline_in(call.get<int>(2)))) return -1;
  return call.with(2, 0).make();
}

long models::ppoll(const entry& in, const system_call& call) {
  const auto* const limit = call.get<const timespec*>(2);
  if (!is_length(limit)) return call.make();
  const void* const mask = call.get<const void*>(3);
  if (!await_and_receive(in, "poll", polled_by(call), deadline_after(limit), mask)) return -1;
  timespec at_once{};
  return call.with(2, word(&at_once)).with(3, 0).make();
}

long models::pselect6(const entry& in, const system_call& call) {
  auto* const limit = call.get<timespec*>(4);
  if (!is_length(limit)) return call.make();
  // The kernel's call has the mask behind one more pointer, and says how much time is left.
  const bool is_kernels = call.from != system_call::origin::function;
  const void* mask = call.get<const void*>(5);
  if (is_kernels && mask != nullptr) mask = *call.get<const void* const*>(5);
  const instant deadline = deadline_after(limit);
  const bool has_ended = await_and_receive(in, "select", selected_by(call), deadline, mask);
  if (is_kernels && deadline != never) *limit = as_timespec(time_until(in, deadline));
  timespec at_once{};
  return has_ended ? call.with(4, word(&at_once)).with(5, 0).make() : -1;
}

long models::select(const entry& in, const system_call& call) {
  auto* const limit = call.get<timeval*>(4);
  if (limit != nullptr && (limit->tv_sec < 0 || limit->tv_usec < 0)) return call.make();
  const timespec length =
      limit == nullptr ? timespec{} : timespec{limit->tv_sec, limit->tv_usec * microsecond};
  const instant deadline = limit == nullptr ? never : deadline_after(&length);
  const bool has_ended = await_and_receive(in, "select", selected_by(call), deadline);
  if (deadline != never) *limit = as_timeval(time_until(in, deadline));
  timeval at_once{};
  return has_ended ? call.with(4, word(&at_once)).make() : -1;
}

long models::epoll_wait(const entry& in, const system_call& call) {
  return wait_on_set(in, call, deadline_in(call.get<int>(3)), nullptr);
}

long models::epoll_pwait(const entry& in, const system_call& call) {
  return wait_on_set(in, call, deadline_in(call.get<int>(3)), call.get<const void*>(4));
}

long models::epoll_pwait2(const entry& in, const system_call& call) {
  const auto* const limit = call.get<const timespec*>(3);
  if (!is_length(limit)) return call.make();
  return wait_on_set(in, call, deadline_after(limit), call.get<const void*>(4));
}

TIDYPOOL_CALL(int, poll, models::poll)
TIDYPOOL_CALL(int, ppoll, models::ppoll)
TIDYPOOL_CALL(int, select, models::select)
TIDYPOOL_CALL(int, pselect, models::pselect6)
TIDYPOOL_CALL(int, epoll_wait, models::epoll_wait)
TIDYPOOL_CALL(int, epoll_pwait, models::epoll_pwait)
TIDYPOOL_CALL(int, epoll_pwait2, models::epoll_pwait2)
TIDYPOOL_CALL(int, __poll_chk, checked_poll)
TIDYPOOL_CALL(int, __ppoll_chk, checked_ppoll)

}  // namespace tidypool::scheduler
