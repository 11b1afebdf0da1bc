// Which sockets lead only to the schedule's own. Over the loopback the kernel delivers before a
// call returns, so those can be controlled as pipes are.

#include "proptests/scheduler/runtime/kernel/sockets.hpp"

#include <linux/sockios.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/ioctl.h>
#include <sys/un.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "proptests/scheduler/runtime/descriptors.hpp"
#include "proptests/scheduler/runtime/kernel/family.hpp"

namespace tidypool::scheduler {
namespace {

struct endpoint {
  endpoint(const sockaddr* address, socklen_t size) {
    sockaddr_storage copy{};
    std::memcpy(&copy, address, std::min<std::size_t>(size, sizeof copy));
    if (copy.ss_family == AF_UNIX) {
      const auto local = as<sockaddr_un>(copy);
      const bool is_abstract = local.sun_path[0] == 0;
      const std::size_t length = std::min(size - sizeof local.sun_family, sizeof local.sun_path);
      path.assign(local.sun_path, is_abstract ? length : strnlen(local.sun_path, length));
      is_loopback = true;
    } else if (copy.ss_family == AF_INET) {
      const auto four = as<sockaddr_in>(copy);
      port = four.sin_port;
      is_loopback = ntohl(four.sin_addr.s_addr) >> 24 == IN_LOOPBACKNET;
      is_any = four.sin_addr.s_addr == 0;
    } else if (copy.ss_family == AF_INET6) {
      const auto six = as<sockaddr_in6>(copy);
      port = six.sin6_port;
      is_loopback =
          IN6_IS_ADDR_LOOPBACK(&six.sin6_addr) ||
          (IN6_IS_ADDR_V4MAPPED(&six.sin6_addr) && six.sin6_addr.s6_addr[12] == IN_LOOPBACKNET);
      is_any = IN6_IS_ADDR_UNSPECIFIED(&six.sin6_addr);
    }
  }

  template <class T>
  static T as(const sockaddr_storage& any) {
    T typed;
    std::memcpy(&typed, &any, sizeof typed);
    return typed;
  }

  bool meets(const endpoint& other) const {
    return (port != 0 || !path.empty()) && port == other.port && path == other.path;
  }

  std::string path;
  in_port_t port = 0;
  bool is_loopback = false, is_any = false;
};

endpoint end_of(int socket, bool is_the_peers) {
  sockaddr_storage address{};
  socklen_t size = sizeof address;
  const int programs_errno = errno;
  (is_the_peers ? getpeername : getsockname)(socket, reinterpret_cast<sockaddr*>(&address), &size);
  errno = programs_errno;
  return {reinterpret_cast<sockaddr*>(&address), size};
}

void close_by_a_reset(int socket) {
  const linger at_once{1, 0};
  setsockopt(socket, SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once);
}

}  // namespace

bool is_private_address(const sockaddr* address, socklen_t size) {
  const endpoint place(address, size);
  return place.is_loopback || place.port == 0;
}

// Nothing tells which socket is another's peer, so all share one channel.
void descriptor_table::add_socket(int descriptor, bool is_inside) {
  int protocol = 0;
  socklen_t size = sizeof protocol;
  getsockopt(descriptor, SOL_SOCKET, SO_PROTOCOL, &protocol, &size);
  const bool is_tcp = protocol == IPPROTO_TCP && is_inside;
  // Nagle's algorithm would hold a second write back until a real timer has sent an ACK.
  if (const int yes = 1; is_tcp) setsockopt(descriptor, IPPROTO_TCP, TCP_NODELAY, &yes, sizeof yes);
  const channels shared{mix(0, 0), mix(0, 0)};
  put(descriptor, {.inside = is_inside, .ways = shared, .is_socket = true, .is_tcp = is_tcp});
}

bool descriptor_table::has_socket_at(const sockaddr* address, socklen_t size) const {
  const endpoint wanted(address, size);
  if (!wanted.is_loopback && !wanted.is_any) return false;
  for (int next = 0; next < std::ssize(entries_); ++next) {
    if (entries_[next].is_socket && end_of(next, false).meets(wanted)) return true;
  }
  return false;
}

bool descriptor_table::has_bytes_on_the_way() const {
  for (int next = 0; next < std::ssize(entries_); ++next) {
    if (!entries_[next].is_tcp || !entries_[next].inside) continue;
    int unsent = 0;
    const int programs_errno = errno;
    ioctl(next, SIOCOUTQNSD, &unsent);
    errno = programs_errno;
    if (unsent > 0) return true;
  }
  return false;
}

void descriptor_table::reset_connections() const {
  for (int next = 0; next < std::ssize(entries_); ++next) {
    if (entries_[next].is_tcp && entries_[next].inside) close_by_a_reset(next);
  }
}

/// Once the peer is closed, nobody can tell a reset from an orderly end.
void descriptor_table::reset_if_last(int descriptor) const {
  if (!is_inside(descriptor) || !entries_[descriptor].is_tcp || family::exists()) return;
  const endpoint own = end_of(descriptor, false), peer = end_of(descriptor, true);
  tcp_info state{};
  socklen_t size = sizeof state;
  getsockopt(descriptor, IPPROTO_TCP, TCP_INFO, &state, &size);
  if (state.tcpi_state != TCP_CLOSE_WAIT) return;
  for (int next = 0; next < std::ssize(entries_); ++next) {
    if (!entries_[next].is_tcp || next == descriptor) continue;
    if (end_of(next, false).meets(peer) && end_of(next, true).meets(own)) return;
  }
  close_by_a_reset(descriptor);
}

}  // namespace tidypool::scheduler
