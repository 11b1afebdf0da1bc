#include "proptests/scheduler/instrument/libc_call.hpp"

#include <poll.h>
#include <sys/socket.h>
#include <sys/uio.h>

#include <cctype>
#include <climits>

// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern "C" std::size_t __real_strnlen(const char*, std::size_t);

namespace tidypool::scheduler {

libc_call::value libc_call::length(value text, value limit) {
  return __real_strnlen(as<char>(text), std::min<value>(limit, LONG_MAX));
}

void libc_call::reads_text(value text, value limit) const {
  if (text != 0) reads(text, std::min(length(text, limit) + 1, limit));
}

void libc_call::writes_text(value text) const {
  if (text != 0) writes(text, length(text) + 1);
}

// In any base, it reads at least this far.
void libc_call::reads_number(value text) const {
  const auto* next = as<const unsigned char>(text);
  while (std::isspace(*next) != 0) ++next;
  reads(text, value(next) - text + 1);
}

void libc_call::appends(value to, value from, value limit) const {
  reads_text(to);
  reads_text(from, limit);
  writes(to + length(to), length(from, limit) + 1);
}

void libc_call::compares(value left, value right, value limit, bool any_case) const {
  const auto at = [&](value address) {
    const int byte = *as<unsigned char>(address);
    return any_case ? std::tolower(byte) : byte;
  };
  value same = 0;
  while (same < limit && at(left + same) == at(right + same) && at(left + same) != 0) ++same;
  reads(left, std::min(same + 1, limit));
  reads(right, std::min(same + 1, limit));
}

void libc_call::fills_line(value line, value capacity) const {
  if (size() == 0) return;
  writes(line, sizeof(char*));
  writes(capacity, sizeof(std::size_t));
  writes(*as<value>(line), size() + 1);
}

void libc_call::fills_new_text(value pointer) const {
  if (static_cast<int>(result) < 0) return;
  writes(pointer, sizeof(char*));
  writes(*as<value>(pointer), count() + 1);
}

void libc_call::fills_polled(value watched, value count) const {
  if (static_cast<int>(result) < 0) return;
  reads(watched, count * sizeof(pollfd));
  for (value index = 0; index < count; ++index) {
    writes(value(&as<pollfd>(watched)[index].revents), sizeof(pollfd::revents));
  }
}

void libc_call::touches_parts(value parts, value count, value total, bool writes) const {
  const int known = static_cast<int>(count);
  if (parts == 0 || known < 0 || known > IOV_MAX) return;  // The call fails.
  reads(parts, known * sizeof(iovec));
  for (int index = 0; index < known; ++index) {
    const auto [bytes, room] = as<iovec>(parts)[index];
    const value size = std::min(room, total);
    touches(value(bytes), size, writes);
    total -= size;
  }
}

void libc_call::touches_message(value message, value total, bool writes) const {
  if (message == 0 || total == 0) return;
  const msghdr& header = *as<msghdr>(message);
  touches(message, sizeof header, writes);
  touches(value(header.msg_control), header.msg_controllen, writes);
  touches_parts(value(header.msg_iov), header.msg_iovlen, total, writes);
}

}  // namespace tidypool::scheduler
