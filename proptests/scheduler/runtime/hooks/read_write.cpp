// Reads and writes. On a descriptor inside the process, each is tried without blocking.

#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "proptests/scheduler/runtime/hooks/descriptor_calls.hpp"
#include "proptests/scheduler/runtime/hooks/randomness.hpp"
#include "proptests/scheduler/runtime/real.hpp"

namespace tidypool::scheduler {
namespace {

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

ssize_t transfer_outside(const entry& in, const direction& way, int descriptor, msghdr& message,
                         int flags) {
  struct stat file{};
  fstat(descriptor, &file);
  const bool is_device = S_ISCHR(file.st_mode);
  const bool is_a_stream =
      S_ISFIFO(file.st_mode) || S_ISSOCK(file.st_mode) || file.st_mode >> 12 == 0;
  if (!way.writes && (is_device || is_a_stream) && (flags & MSG_DONTWAIT) == 0 &&
      may_block(descriptor)) {
    wait_to_use wait(way.call, descriptor, false);
    if (!wait.is_ready() && !wait(in)) return -1;
  }
  in->write(in->descriptors.all);
  const ssize_t count = transfer_once(in, way, descriptor, message, flags);
  if (count <= 0) return count;
  if (is_a_stream && !family::exists()) in->log().unseen.note(unseen_log::outside);
  if (way.writes && S_ISREG(file.st_mode) && file.st_nlink > 0) {
    in->log().unseen.note(unseen_log::files);
  }
  const bool is_random = file.st_rdev == makedev(1, 8) || file.st_rdev == makedev(1, 9);
  if (is_device && is_random && &way == &reading && message.msg_iovlen == 1) {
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
  wait_to_use wait(way.call, descriptor, way.writes);
  const bool wants_all = way.writes || (flags & (MSG_WAITALL | MSG_PEEK)) == MSG_WAITALL;
  const int programs_errno = errno;
  iovec part{};
  msghdr rest{nullptr, 0, &part, 1, nullptr, 0, 0};
  for (ssize_t done = 0;;) {
    ssize_t count = 0;
    {
      const without_blocking at_once(wait.descriptor());
      count = transfer_once(in, way, wait.descriptor(), done == 0 ? message : rest, flags);
    }
    if (count < 0 && errno == EAGAIN && wait(in)) continue;
    if (count < 0 && done == 0) return -1;
    errno = programs_errno;
    if (count <= 0) return done;
    done += count;
    part = part_after(message, done);
    if (!wants_all || part.iov_len == 0) return done;
    in->write(in->descriptors.all);
  }
}

signalfd_siginfo as_read(const siginfo_t& info) {
  signalfd_siginfo told{};
  told.ssi_signo = info.si_signo;
  told.ssi_code = info.si_code;
  told.ssi_pid = info.si_pid;
  told.ssi_uid = info.si_uid;
  told.ssi_status = info.si_status;
  told.ssi_int = info.si_int;
  told.ssi_ptr = std::uintptr_t(info.si_ptr);
  return told;
}

ssize_t read_signals(const entry& in, int descriptor, const iovec& into) {
  const signal_set wanted = in->descriptors.signal_reader_of(descriptor)->wanted;
  const std::size_t room = into.iov_len / sizeof(signalfd_siginfo);
  if (room == 0) return failure(EINVAL);
  for (wait_to_use wait("read", descriptor, false); !in->signals.has_one_for(in.self(), wanted);) {
    in->read_everything();
    if (!may_block(wait.descriptor())) return failure(EAGAIN);
    // If it is readable even so, that is for another thread.
    if (wait.is_ready() ? !await_a_change(in, "read", true) : !wait(in)) return -1;
  }
  std::size_t count = 0;
  for (std::optional<siginfo_t> next; count < room && (next = in->signals.take(wanted)); ++count) {
    const signalfd_siginfo told = as_read(*next);
    std::memcpy(static_cast<signalfd_siginfo*>(into.iov_base) + count, &told, sizeof told);
  }
  sanitizer::show_write(into.iov_base, count * sizeof(signalfd_siginfo));
  return static_cast<ssize_t>(count * sizeof(signalfd_siginfo));
}

ssize_t transfer(const entry& in, const system_call& call, const direction& way, msghdr& message,
                 int flags) {
  const int descriptor = call.get<int>(0);
  descriptor_table& table = in->descriptors;
  // What is printed must not depend on whether a report is being written.
  if (way.writes && descriptor <= STDERR_FILENO && !table.is_inside(descriptor)) {
    return transfer_once(in, way, descriptor, message, flags);
  }
  step_or_cancel(in, call);
  const auto* const to = way.writes ? static_cast<const sockaddr*>(message.msg_name) : nullptr;
  if (to != nullptr && !table.has_socket_at(to, message.msg_namelen)) table.expose(descriptor);
  const char* const does = !call.is_a_step() ? ""
                           : way.writes      ? "writes to a descriptor"
                                             : "reads from a descriptor";
  if (!table.is_inside(descriptor)) {
    in->trace.step(does);
    return transfer_outside(in, way, descriptor, message, flags);
  }

  table.fire_timers(in->clock.now());
  const bool reads_signals = &way == &reading && table.signal_reader_of(descriptor) != nullptr;
  const ssize_t count = reads_signals && message.msg_iovlen > 0
                            ? read_signals(in, descriptor, *message.msg_iov)
                        : (flags & MSG_DONTWAIT) == 0 && may_block(descriptor)
                            ? transfer_blocking(in, way, descriptor, message, flags)
                            : transfer_once(in, way, descriptor, message, flags);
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
  in->trace.step(does);
  step_around(in, call);
  return count;
}

template <const direction& Way>
long transfer_parts(const entry& in, const system_call& call) {
  if (call.get<int>(2) < 0) return failure(EINVAL);
  msghdr message{nullptr, 0, call.get<iovec*>(1), call.get<unsigned>(2), nullptr, 0, 0};
  return transfer(in, call, Way, message, 0);
}

template <const direction& Way>
long transfer_whole(const entry& in, const system_call& call) {
  iovec whole{call.get<void*>(1), call.get<std::size_t>(2)};
  msghdr message{nullptr, 0, &whole, 1, nullptr, 0, 0};
  return transfer(in, call, Way, message, Way.on_socket ? call.get<int>(3) : 0);
}

long read_event(const entry& in, const system_call& call) {
  return models::read(in, call.with(2, sizeof(eventfd_t))) == sizeof(eventfd_t) ? 0 : -1;
}

long write_event(const entry& in, const system_call& call) {
  const system_call whole = call.with(1, word(&call.arguments[1])).with(2, sizeof(eventfd_t));
  return models::write(in, whole) == sizeof(eventfd_t) ? 0 : -1;
}

/// What _FORTIFY_SOURCE calls, with the size of the buffer as a fourth argument. The real one
/// reports an overflow.
template <model& Does>
long if_the_buffer_fits(const entry& in, const system_call& call) {
  if (call.get<std::size_t>(2) > call.get<std::size_t>(3)) return call.make();
  return Does(in, call.with(3, call.arguments[4]));
}

}  // namespace

long models::read(const entry& in, const system_call& call) {
  return transfer_whole<reading>(in, call);
}

long models::write(const entry& in, const system_call& call) {
  return transfer_whole<writing>(in, call);
}

long models::readv(const entry& in, const system_call& call) {
  return transfer_parts<reading>(in, call);
}

long models::writev(const entry& in, const system_call& call) {
  return transfer_parts<writing>(in, call);
}

long models::recvmsg(const entry& in, const system_call& call) {
  return transfer(in, call, receiving, *call.get<msghdr*>(1), call.get<int>(2));
}

long models::sendmsg(const entry& in, const system_call& call) {
  return transfer(in, call, sending, *call.get<msghdr*>(1), call.get<int>(2));
}

long models::recvfrom(const entry& in, const system_call& call) {
  iovec whole{call.get<void*>(1), call.get<std::size_t>(2)};
  auto* const sender = call.get<sockaddr*>(4);
  auto* const room = call.get<socklen_t*>(5);
  msghdr message{sender, sender != nullptr ? *room : 0, &whole, 1, nullptr, 0, 0};
  const ssize_t count = transfer(in, call, receiving, message, call.get<int>(3));
  if (sender != nullptr) *room = message.msg_namelen;
  return count;
}

long models::sendto(const entry& in, const system_call& call) {
  iovec whole{call.get<void*>(1), call.get<std::size_t>(2)};
  msghdr message{call.get<void*>(4), call.get<socklen_t>(5), &whole, 1, nullptr, 0, 0};
  return transfer(in, call, sending, message, call.get<int>(3));
}

TIDYPOOL_CALL(ssize_t, read, models::read)
TIDYPOOL_CALL(ssize_t, write, models::write)
TIDYPOOL_CALL(ssize_t, readv, models::readv)
TIDYPOOL_CALL(ssize_t, writev, models::writev)
TIDYPOOL_CALL(int, eventfd_read, read_event)
TIDYPOOL_CALL(int, eventfd_write, write_event)
TIDYPOOL_CALL(ssize_t, recvmsg, models::recvmsg)
TIDYPOOL_CALL(ssize_t, sendmsg, models::sendmsg)
TIDYPOOL_CALL(ssize_t, recvfrom, models::recvfrom)
TIDYPOOL_CALL(ssize_t, sendto, models::sendto)
TIDYPOOL_CALL(ssize_t, recv, transfer_whole<receiving>)
TIDYPOOL_CALL(ssize_t, send, transfer_whole<sending>)
TIDYPOOL_CALL(ssize_t, __read_chk, if_the_buffer_fits<models::read>)
TIDYPOOL_CALL(ssize_t, __recv_chk, if_the_buffer_fits<transfer_whole<receiving>>)

// NOLINTNEXTLINE(bugprone-reserved-identifier)
TIDYPOOL_WEAK_HOOK ssize_t __recvfrom_chk(int socket, void* bytes, std::size_t size,
                                          std::size_t room, int flags, sockaddr* sender,
                                          socklen_t* length) {
  const auto real = TIDYPOOL_REAL_AS(decltype(&__recvfrom_chk), "__recvfrom_chk");
  if (controlled == nullptr || size > room) {
    return real(socket, bytes, size, room, flags, sender, length);
  }
  return take_by(models::recvfrom, {.arguments = {socket, word(bytes), static_cast<long>(size),
                                                  flags, word(sender), word(length)}});
}

}  // namespace tidypool::scheduler
