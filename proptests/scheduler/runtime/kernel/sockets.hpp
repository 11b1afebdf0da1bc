#pragma once

#include <sys/socket.h>

namespace tidypool::scheduler {

/// Whether nobody else would know to come to a socket with that address, or could from afar.
bool is_private_address(const sockaddr*, socklen_t);

}  // namespace tidypool::scheduler
