// Reads and writes. On a descriptor inside the process, each is tried without blocking.

#include <fcntl.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cerrno>

#include "proptests/scheduler/runtime/hooks/descriptor_calls.hpp"
#include "proptests/scheduler/runtime/hooks/randomness.hpp"
#include "proptests/scheduler/runtime/real.hpp"

namespace tidypool::scheduler {
namespace {

constexpr action uses_descriptor{.code = op::descriptor, .hides_accesses = true};

struct direction {
  const char* call;
  bool writes;
  bool on_socket;
};
constexpr direction reading{"read", false, false}, writing{"write", true, false};
constexpr direction receiving{"recv", false, true}, sending{"send", true, true};

ssize_t really_transfer(const direction& way, int descriptor, msghdr& message, int flags) {
  if (way.on_socket) {
    return way.writes ? TIDYPOOL_REAL(sendmsg)(descriptor, &message, flags)
                      : TIDYPOOL_REAL(recvmsg)(descriptor, &message, flags);
  }
  const auto count = static_cast<int>(message.msg_iovlen);
  if (count != 1) {
    return way.writes ? TIDYPOOL_REAL(writev)(descriptor, message.msg_iov, count)
                      : TIDYPOOL_REAL(readv)(descriptor, message.msg_iov, count);
  }
  const auto [bytes, size] = *message.msg_iov;
  return way.writes ? TIDYPOOL_REAL(write)(descriptor, bytes, size)
                    : TIDYPOOL_REAL(read)(descriptor, bytes, size);
}

/// One try, with the edge that it makes.
ssize_t transfer_once(const entry& in, const direction& way, int descriptor, msghdr& message,
                      int flags) {
  const ssize_t count =
      in_sight(in, [&] { return really_transfer(way, descriptor, message, flags); });
  descriptor_edges* const edges = edges_for(in);
  if (edges == nullptr || count < 0) return count;
  if (way.writes) edges->send(in.self().number, descriptor);
  if (!way.writes) edges->receive(in.self().number, descriptor, POLLIN | (count > 0 ? 0 : POLLHUP));
  return count;
}

/// The descriptor's flags if a call on it may block, or else -1.
int blocking_flags(int descriptor, int call_flags) {
  const int flags = (call_flags & MSG_DONTWAIT) != 0 ? -1 : fcntl(descriptor, F_GETFL);
  return (flags & O_NONBLOCK) != 0 ? -1 : flags;
}

descriptor_wait wait_for(const direction& way, int descriptor) {
  timeval limit{};
  socklen_t size = sizeof limit;
  const int programs_errno = errno;
  getsockopt(descriptor, SOL_SOCKET, way.writes ? SO_SNDTIMEO : SO_RCVTIMEO, &limit, &size);
  errno = programs_errno;
  const timespec length{limit.tv_sec, limit.tv_usec * 1000};
  const bool has_limit = limit.tv_sec != 0 || limit.tv_usec != 0;
  const auto event = static_cast<short>(way.writes ? POLLOUT : POLLIN);
  return {way.call, {{descriptor, event, 0}}, has_limit ? deadline_after(&length) : never};
}

/// Returns false, with errno set, if the socket's time limit came first.
bool await_outside(const direction& way, int descriptor, int flags) {
  if (blocking_flags(descriptor, flags) < 0) return true;
  descriptor_wait wait = wait_for(way, descriptor);
  return wait.is_ready() || wait.await() || (errno = EAGAIN, false);
}

bool is_random_device(int descriptor) {
  struct stat file{};
  return fstat(descriptor, &file) == 0 && S_ISCHR(file.st_mode) &&
         (file.st_rdev == makedev(1, 8) || file.st_rdev == makedev(1, 9));
}

ssize_t transfer_outside(const entry& in, const direction& way, int descriptor, msghdr& message,
                         int flags) {
  if (way.writes && descriptor > STDERR_FILENO) in->write(in->descriptors.all);
  if (!way.writes && !await_outside(way, descriptor, flags)) return -1;
  if (!way.writes) in->read(in->descriptors.all);
  const ssize_t count = transfer_once(in, way, descriptor, message, flags);
  if (count > 0 && &way == &reading && message.msg_iovlen == 1 && is_random_device(descriptor)) {
    draw_bytes(in, message.msg_iov->iov_base, count);
  }
  return count;
}

/// What is left of the first part that is not done, which is empty once all are.
iovec part_after(const msghdr& message, std::size_t done) {
  for (const iovec& part : std::span(message.msg_iov, message.msg_iovlen)) {
    if (done < part.iov_len) return {static_cast<char*>(part.iov_base) + done, part.iov_len - done};
    done -= part.iov_len;
  }
  return {};
}

// A signal handler may write, so this must leave errno alone unless it fails.
ssize_t transfer_blocking(const entry& in, const direction& way, int descriptor, msghdr& message,
                          int flags) {
  descriptor_wait wait = wait_for(way, descriptor);
  const bool wants_all = way.writes || (flags & (MSG_WAITALL | MSG_PEEK)) == MSG_WAITALL;
  const int programs_errno = errno;
  iovec part{};
  msghdr rest{nullptr, 0, &part, 1, nullptr, 0, 0};
  for (ssize_t done = 0;;) {
    const int file_flags = fcntl(wait.descriptor(), F_GETFL);
    fcntl(wait.descriptor(), F_SETFL, file_flags | O_NONBLOCK);
    const ssize_t count =
        transfer_once(in, way, wait.descriptor(), done == 0 ? message : rest, flags);
    fcntl(wait.descriptor(), F_SETFL, file_flags);
    if (count < 0 && errno == EAGAIN && wait.await()) continue;
    if (count < 0 && done == 0) return -1;
    errno = programs_errno;
    if (count <= 0) return done;
    done += count;
    part = part_after(message, done);
    if (!wants_all || part.iov_len == 0) return done;
    in->write(in->descriptors.all);
  }
}

ssize_t transfer(const direction& way, int descriptor, msghdr& message, int flags) {
  const entry in;
  if (!in) return really_transfer(way, descriptor, message, flags);
  descriptor_table& table = in->descriptors;
  if (!table.is_inside(descriptor)) return transfer_outside(in, way, descriptor, message, flags);

  in->reach({.what = &uses_descriptor});
  table.fire_timers(in->clock.now());
  const ssize_t count = blocking_flags(descriptor, flags) < 0
                            ? transfer_once(in, way, descriptor, message, flags)
                            : transfer_blocking(in, way, descriptor, message, flags);
  if (count < 0) {
    in->read(table.all);
    ++in.self().pace.reads_in_a_row;
    return count;
  }
  if (virtual_timer* const timer = table.timer_of(descriptor)) {
    timer->fired = false;
    table.update_waiters();
  }
  in->write(table.all);
  in->trace.step(way.writes ? "writes to a descriptor" : "reads from a descriptor");
  in->reach({.what = &uses_descriptor});
  return count;
}

ssize_t transfer(const direction& way, int descriptor, const iovec* parts, int count) {
  msghdr message{};
  message.msg_iov = const_cast<iovec*>(parts);
  message.msg_iovlen = count;
  return count < 0 ? (errno = EINVAL, -1) : transfer(way, descriptor, message, 0);
}

}  // namespace

TIDYPOOL_WEAK_HOOK ssize_t read(int descriptor, void* bytes, std::size_t size) {
  const iovec whole{bytes, size};
  return transfer(reading, descriptor, &whole, 1);
}

TIDYPOOL_WEAK_HOOK ssize_t write(int descriptor, const void* bytes, std::size_t size) {
  const iovec whole{const_cast<void*>(bytes), size};
  return transfer(writing, descriptor, &whole, 1);
}

TIDYPOOL_WEAK_HOOK ssize_t readv(int descriptor, const iovec* parts, int count) {
  return transfer(reading, descriptor, parts, count);
}

TIDYPOOL_WEAK_HOOK ssize_t writev(int descriptor, const iovec* parts, int count) {
  return transfer(writing, descriptor, parts, count);
}

TIDYPOOL_WEAK_HOOK int eventfd_read(int descriptor, eventfd_t* value) {
  return read(descriptor, value, sizeof *value) == sizeof *value ? 0 : -1;
}

TIDYPOOL_WEAK_HOOK int eventfd_write(int descriptor, eventfd_t value) {
  return write(descriptor, &value, sizeof value) == sizeof value ? 0 : -1;
}

TIDYPOOL_WEAK_HOOK ssize_t recvmsg(int socket, msghdr* message, int flags) {
  return transfer(receiving, socket, *message, flags);
}

TIDYPOOL_WEAK_HOOK ssize_t sendmsg(int socket, const msghdr* message, int flags) {
  return transfer(sending, socket, *const_cast<msghdr*>(message), flags);
}

TIDYPOOL_WEAK_HOOK ssize_t recvfrom(int socket, void* bytes, std::size_t size, int flags,
                                    sockaddr* sender, socklen_t* room) {
  if (controlled == nullptr)
    return TIDYPOOL_REAL(recvfrom)(socket, bytes, size, flags, sender, room);
  iovec whole{bytes, size};
  msghdr message{sender, sender != nullptr ? *room : 0, &whole, 1, nullptr, 0, 0};
  const ssize_t count = transfer(receiving, socket, message, flags);
  if (sender != nullptr) *room = message.msg_namelen;
  return count;
}

TIDYPOOL_WEAK_HOOK ssize_t sendto(int socket, const void* bytes, std::size_t size, int flags,
                                  const sockaddr* to, socklen_t length) {
  if (controlled == nullptr) return TIDYPOOL_REAL(sendto)(socket, bytes, size, flags, to, length);
  iovec whole{const_cast<void*>(bytes), size};
  msghdr message{const_cast<sockaddr*>(to), length, &whole, 1, nullptr, 0, 0};
  return transfer(sending, socket, message, flags);
}

TIDYPOOL_WEAK_HOOK ssize_t recv(int socket, void* bytes, std::size_t size, int flags) {
  return recvfrom(socket, bytes, size, flags, nullptr, nullptr);
}

TIDYPOOL_WEAK_HOOK ssize_t send(int socket, const void* bytes, std::size_t size, int flags) {
  return sendto(socket, bytes, size, flags, nullptr, 0);
}

TIDYPOOL_WEAK_HOOK int accept4(int socket, sockaddr* peer, socklen_t* room, int flags) {
  if (const entry in; in && !await_outside({"accept", false, true}, socket, 0)) return -1;
  return TIDYPOOL_REAL(accept4)(socket, peer, room, flags);
}

TIDYPOOL_WEAK_HOOK int accept(int socket, sockaddr* peer, socklen_t* room) {
  return accept4(socket, peer, room, 0);
}

// What _FORTIFY_SOURCE calls. The real ones are left to report an overflow.
// NOLINTBEGIN(bugprone-reserved-identifier)
TIDYPOOL_WEAK_HOOK ssize_t __read_chk(int descriptor, void* bytes, std::size_t size,
                                      std::size_t room) {
  if (size <= room) return read(descriptor, bytes, size);
  return TIDYPOOL_REAL_AS(decltype(&__read_chk), "__read_chk")(descriptor, bytes, size, room);
}

TIDYPOOL_WEAK_HOOK ssize_t __recv_chk(int socket, void* bytes, std::size_t size, std::size_t room,
                                      int flags) {
  if (size <= room) return recv(socket, bytes, size, flags);
  return TIDYPOOL_REAL_AS(decltype(&__recv_chk), "__recv_chk")(socket, bytes, size, room, flags);
}
// NOLINTEND(bugprone-reserved-identifier)

}  // namespace tidypool::scheduler
