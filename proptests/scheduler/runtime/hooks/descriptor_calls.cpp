#include "proptests/scheduler/runtime/hooks/descriptor_calls.hpp"

#include <fcntl.h>
#include <sys/socket.h>

namespace tidypool::scheduler {
namespace {

instant time_limit_of(int descriptor, bool writes) {
  timeval limit{};
  socklen_t size = sizeof limit;
  const int programs_errno = errno;
  getsockopt(descriptor, SOL_SOCKET, writes ? SO_SNDTIMEO : SO_RCVTIMEO, &limit, &size);
  errno = programs_errno;
  const timespec length{limit.tv_sec, limit.tv_usec * microsecond};
  return limit.tv_sec != 0 || limit.tv_usec != 0 ? deadline_after(&length) : never;
}

struct for_a_change final : waiting {
  for_a_change(const char* call, std::uint64_t changes) : outside_call(call), seen(changes) {}
  bool is_over(const thread&) const override { return engine::active->descriptors.changes != seen; }
  bool is_interruptible() const override { return true; }
  const char* outside() const override { return outside_call; }

  const char* outside_call;
  std::uint64_t seen;
};

}  // namespace

without_blocking::without_blocking(int descriptor)
    : descriptor_(descriptor), flags_(fcntl(descriptor, F_GETFL)) {
  fcntl(descriptor_, F_SETFL, flags_ | O_NONBLOCK);
}

without_blocking::~without_blocking() { fcntl(descriptor_, F_SETFL, flags_); }

bool may_block(int descriptor) { return (fcntl(descriptor, F_GETFL) & O_NONBLOCK) == 0; }

wait_to_use::wait_to_use(const char* call, int descriptor, bool writes)
    : deadline_(time_limit_of(descriptor, writes)),
      wait_(call, {{descriptor, static_cast<short>(writes ? POLLOUT : POLLIN), 0}}, deadline_) {}

bool wait_to_use::operator()(const entry& in) {
  const wait_end how = wait_.await(in, deadline_ == never);
  if (how != wait_end::ready) errno = how == wait_end::interrupted ? EINTR : EAGAIN;
  return how == wait_end::ready;
}

// Another process gives no sign of a change, so then it tries again after a while.
bool await_a_change(const entry& in, const char* call, bool is_outside) {
  const std::string words = std::string("waits in ") + call;
  const action waits{.code = op::descriptor, .waits = words, .hides_accesses = true};
  const for_a_change change(is_outside ? call : nullptr, in->descriptors.changes);
  const bool polls = is_outside || family::exists();
  const instant deadline = polls ? in->clock.now() + 10 * millisecond : never;
  const wait_end how =
      wait_in_call(in, {.what = &waits, .waits = &change, .deadline = deadline}, true);
  in->write(in->descriptors.all);
  return how != wait_end::interrupted || (errno = EINTR, false);
}

}  // namespace tidypool::scheduler
