#include "proptests/scheduler/runtime/memory/descriptor_edges.hpp"

#include <poll.h>
#include <sys/epoll.h>
#include <sys/stat.h>

#include <cerrno>

namespace tidypool::scheduler {
namespace {

/// It is no address of the program's.
const void* edge_of(std::uint64_t channel, bool of_its_end) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return reinterpret_cast<const void*>(1ULL << 63 | channel << 1 | (of_its_end ? 1 : 0));
}

}  // namespace

// A pipe or a file is known by its inode, however it was opened or copied. Nothing tells which
// network socket is another's peer, so they all share one channel, as in ThreadSanitizer.
std::optional<channels> descriptor_edges::channels_of(int descriptor) const {
  struct stat file{};
  const int programs_errno = errno;
  const bool is_open = fstat(descriptor, &file) == 0;
  errno = programs_errno;
  if (!is_open) return std::nullopt;
  if (S_ISCHR(file.st_mode)) return channels{};
  const std::optional<channels> made_here = table_.channels_of(descriptor);
  if (made_here && !S_ISFIFO(file.st_mode)) return made_here;
  const std::uint64_t shared = S_ISSOCK(file.st_mode) ? mix(0, 0) : mix(file.st_dev, file.st_ino);
  return channels{shared, shared};
}

void descriptor_edges::send(unsigned thread, int descriptor) {
  const std::uint64_t channel = or_none(descriptor).out;
  if (channel != 0) model_.release(thread, edge_of(channel, false));
}

void descriptor_edges::hang_up(unsigned thread, int descriptor) {
  const std::uint64_t channel = or_none(descriptor).out;
  if (channel != 0) model_.release(thread, edge_of(channel, true));
}

void descriptor_edges::receive(unsigned thread, int descriptor, unsigned events) {
  if (events != 0) receive(thread, or_none(descriptor).in, events);
}

void descriptor_edges::receive(unsigned thread, std::uint64_t channel, unsigned events) {
  if (channel == 0) return;
  if ((events & POLLIN) != 0) model_.acquire(thread, edge_of(channel, false));
  if ((events & (POLLHUP | POLLRDHUP)) != 0) model_.acquire(thread, edge_of(channel, true));
}

void descriptor_edges::add_to_set(int set, int member, const epoll_event& event) {
  members_[{or_none(set).in, member}] = {or_none(member).in, std::uint64_t{event.data.u64}};
}

// An event does not name its descriptor, but only the data that came with it. Its bits are poll's.
void descriptor_edges::receive_from_set(unsigned thread, int set, const epoll_event& event) {
  const std::uint64_t own = or_none(set).in;
  receive(thread, own, POLLIN);
  for (auto next = members_.lower_bound({own, 0});
       next != members_.end() && next->first.first == own; ++next) {
    const auto [channel, data] = next->second;
    if (data == event.data.u64) receive(thread, channel, event.events);
  }
}

}  // namespace tidypool::scheduler
