#pragma once

// Pipes, eventfds, sockets and epoll sets are the kernel's own. Only the waiting is virtual: a
// thread can run when the kernel says that its call would not block.

#include <poll.h>
#include <sys/socket.h>

#include <cstdint>
#include <ctime>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "proptests/scheduler/runtime/thread.hpp"

namespace tidypool::scheduler {

class entry;

/// Those that were open when the search began, in order.
inline constinit std::span<const int> older_descriptors;

/// A timerfd is an eventfd, which is written when virtual time gets there.
struct virtual_timer {
  clockid_t clock;
  instant expiry = never;
  instant interval = 0;
  /// It has expired and not been read, so a further expiry wakes nobody.
  bool fired = false;
};

/// So is a signalfd, which is readable while one of its signals is pending.
struct signal_reader {
  signal_set wanted = 0;
  bool is_readable = false;
};

/// What one open file receives from and sends to. The ends of a pair have them crossed.
struct channels {
  std::uint64_t in = 0, out = 0;
};

class descriptor_table {
 public:
  /// Whether only this schedule's threads can make it ready.
  bool is_inside(int descriptor) const;
  virtual_timer* timer_of(int descriptor) const;
  signal_reader* signal_reader_of(int descriptor) const;
  /// Nothing if this schedule has not made it.
  std::optional<channels> channels_of(int descriptor) const;

  void add(int descriptor, std::shared_ptr<virtual_timer> = nullptr);
  void add_pair(int first, int second);
  void add_signal_reader(int descriptor, signal_set);
  void duplicate(int original, int copy);
  /// For a new program: its pipes lead to the schedule's other processes.
  void inherit();
  void add_to_set(int set, int member);
  /// It now leads to the outside, and so do the epoll sets that watch it.
  void expose(int descriptor);
  void before_closing(int descriptor);
  void before_closing(unsigned first, unsigned last);
  void forget(int descriptor);

  void fire_timers(instant now);
  instant next_expiry() const;
  /// Tells those who wait of a change to a timer.
  void update_waiters();
  void show_signals(signal_set pending);

  // Sockets, in kernel/sockets.cpp.

  void add_socket(int descriptor, bool is_inside);
  /// Whether a socket of this schedule's has that address.
  bool has_socket_at(const sockaddr*, socklen_t) const;
  /// Whether TCP holds some back, which a timer of the kernel's may yet send.
  bool has_bytes_on_the_way() const;
  /// Leaves no connection in TIME_WAIT, where it would keep its port from the next schedule.
  void reset_connections() const;

  /// Stands for all descriptors and files: no two steps on them are taken for independent.
  object all;
  /// Counts what may let a lock on a file, or a full listener, be had.
  std::uint64_t changes = 0;
  unsigned file_locks = 0;

 private:
  struct entry {
    bool inside = false;
    std::optional<channels> ways{};
    std::shared_ptr<virtual_timer> timer{};
    std::shared_ptr<signal_reader> signals{};
    bool is_socket = false, is_tcp = false;
    std::vector<int> sets{};
  };
  void reset_if_last(int descriptor) const;
  void put(int descriptor, entry);

  std::vector<entry> entries_;
  std::uint64_t channels_made_ = 0;
};

/// A call that may block on descriptors.
class descriptor_wait final : public waiting {
 public:
  descriptor_wait(const char* call, std::vector<pollfd>, instant deadline);
  descriptor_wait(const descriptor_wait&) = delete;
  descriptor_wait& operator=(const descriptor_wait&) = delete;
  ~descriptor_wait();

  bool is_over(const thread&) const override { return is_ready(); }
  bool is_interruptible() const override { return true; }
  const char* outside() const override;

  bool is_ready() const;
  /// A scheduling point and a cancellation point. See `wait_in_call` for `restarts`.
  wait_end await(const entry&, bool restarts);
  /// The first descriptor, or its stand-in if another thread has closed it.
  int descriptor() const { return watched_.front().fd; }

 private:
  friend descriptor_table;
  void update(intent&) const;

  const char* call_;
  mutable std::vector<pollfd> watched_;  // The kernel writes its answers here.
  instant deadline_;
  std::vector<int> stand_ins_;
  std::string words_;
  action waits_{.code = op::descriptor, .hides_accesses = true};
};

}  // namespace tidypool::scheduler
