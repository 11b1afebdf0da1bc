#pragma once

// What descriptors order, for instrumented code. ThreadSanitizer keeps its own account, in the
// interceptors that the hooks call.

#include <cstdint>
#include <map>
#include <optional>
#include <utility>

#include "proptests/scheduler/runtime/descriptors.hpp"
#include "proptests/scheduler/runtime/memory/weak_memory.hpp"

struct epoll_event;

namespace tidypool::scheduler {

class descriptor_edges {
 public:
  descriptor_edges(weak_memory& model, const descriptor_table& table)
      : model_(model), table_(table) {}

  /// Nothing if it is closed. Both are 0 if it carries nothing from thread to thread.
  std::optional<channels> channels_of(int descriptor) const;

  /// Before a write, or a change to an epoll set or a timer.
  void send(unsigned thread, int descriptor);
  /// Before a close or a shutdown, which orders only those who see the end.
  void hang_up(unsigned thread, int descriptor);
  /// After a read or a poll. The `events` are poll's.
  void receive(unsigned thread, int descriptor, unsigned events);

  void add_to_set(int set, int member, const epoll_event&);
  /// After epoll_wait has returned that event.
  void receive_from_set(unsigned thread, int set, const epoll_event&);

 private:
  channels or_none(int descriptor) const { return channels_of(descriptor).value_or(channels{}); }
  void receive(unsigned thread, std::uint64_t channel, unsigned events);

  weak_memory& model_;
  const descriptor_table& table_;
  /// By the set's channel and the member's descriptor: its channel, and the data of its events.
  std::map<std::pair<std::uint64_t, int>, std::pair<std::uint64_t, std::uint64_t>> members_;
};

}  // namespace tidypool::scheduler
