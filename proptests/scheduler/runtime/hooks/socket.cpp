// Making and joining sockets.

#include <sys/socket.h>

#include "proptests/scheduler/runtime/hooks/descriptor_calls.hpp"
#include "proptests/scheduler/runtime/kernel/sockets.hpp"

namespace tidypool::scheduler {
namespace {

long make_without_blocking(const system_call& call) {
  const without_blocking at_once(call.get<int>(0));
  return call.make();
}

long connect_blocking(const entry& in, const system_call& call) {
  const int socket = call.get<int>(0);
  while (make_without_blocking(call) != 0) {
    if (errno == EAGAIN && await_a_change(in, "connect", !in->descriptors.is_inside(socket))) {
      continue;  // A Unix listener's queue was full.
    }
    if (errno != EINPROGRESS) return -1;
    wait_to_use wait("connect", socket, true);
    if (!wait.is_ready() && !wait(in)) return failure(errno == EAGAIN ? EINPROGRESS : errno);
    return make_without_blocking(call.with(0, wait.descriptor()));  // It now tells how that went.
  }
  return 0;
}

}  // namespace

long models::socket(const entry& in, const system_call& call) {
  begin_changing(in, call);
  const auto made = static_cast<int>(call.make());
  const int domain = call.get<int>(0);
  const bool may_be_local = domain == AF_UNIX || domain == AF_INET || domain == AF_INET6;
  if (made >= 0) in->descriptors.add_socket(made, may_be_local);
  return made;
}

long models::bind(const entry& in, const system_call& call) {
  begin_changing(in, call, "binds a socket");
  if (call.make() != 0) return -1;
  const auto* const address = call.get<const sockaddr*>(1);
  if (!is_private_address(address, call.get<socklen_t>(2)))
    in->descriptors.expose(call.get<int>(0));
  const bool makes_a_file = address->sa_family == AF_UNIX &&
                            call.get<socklen_t>(2) > sizeof address->sa_family &&
                            address->sa_data[0] != 0;
  if (makes_a_file) in->log().unseen.note(unseen_log::files);
  return 0;
}

long models::listen(const entry& in, const system_call& call) {
  begin_changing(in, call, "listens on a socket");
  return call.make();
}

long models::connect(const entry& in, const system_call& call) {
  const int socket = call.get<int>(0), programs_errno = errno;
  const auto* const address = call.get<const sockaddr*>(1);
  step_or_cancel(in, call);
  descriptor_table& table = in->descriptors;
  in->write(table.all);
  if (call.is_a_step()) in->trace.step("connects a socket");
  const bool is_own = address != nullptr && table.has_socket_at(address, call.get<socklen_t>(2));
  if (!is_own) table.expose(socket);
  if (descriptor_edges* const edges = edges_for(in)) edges->send(in.self().number, socket);
  const long result = may_block(socket) ? connect_blocking(in, call) : call.make();
  if (result == 0) errno = programs_errno;
  if (result == 0 && !is_own && !family::exists()) in->log().unseen.note(unseen_log::outside);
  step_around(in, call);
  return result;
}

long models::accept(const entry& in, const system_call& call) {
  step_or_cancel(in, call);
  descriptor_table& table = in->descriptors;
  wait_to_use wait("accept", call.get<int>(0), false);
  int listens = 0;
  socklen_t size = sizeof listens;
  getsockopt(wait.descriptor(), SOL_SOCKET, SO_ACCEPTCONN, &listens, &size);
  in->read(table.all);
  if (listens != 0 && may_block(wait.descriptor()) && !wait.is_ready() && !wait(in)) return -1;
  const auto made = static_cast<int>(call.with(0, wait.descriptor()).make());
  if (made < 0) return ++in.self().pace.reads_in_a_row, -1;
  in->write(table.all);
  in->trace.step("accepts a connection");
  ++table.changes;
  table.add_socket(made, table.is_inside(wait.descriptor()));
  if (descriptor_edges* const edges = edges_for(in)) edges->receive(in.self().number, made, POLLIN);
  return made;
}

long models::shutdown(const entry& in, const system_call& call) {
  begin_changing(in, call, "shuts a socket down");
  if (descriptor_edges* const edges = edges_for(in)) {
    edges->hang_up(in.self().number, call.get<int>(0));
  }
  const long result = call.make();
  ++in->descriptors.changes;
  step_around(in, call);
  return result;
}

TIDYPOOL_CALL(int, socket, models::socket)
TIDYPOOL_CALL(int, bind, models::bind)
TIDYPOOL_CALL(int, listen, models::listen)
TIDYPOOL_CALL(int, connect, models::connect)
TIDYPOOL_CALL(int, accept, models::accept)
TIDYPOOL_CALL(int, accept4, models::accept)
TIDYPOOL_CALL(int, shutdown, models::shutdown)

}  // namespace tidypool::scheduler
