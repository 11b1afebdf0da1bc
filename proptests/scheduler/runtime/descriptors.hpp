#pragma once

// Pipes, eventfds, socket pairs and epoll sets are the kernel's own. Only the waiting is virtual: a
// thread can run when the kernel says that its call would not block.

#include <poll.h>

#include <cstdint>
#include <ctime>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "proptests/scheduler/runtime/thread.hpp"

namespace tidypool::scheduler {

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

/// What one open file receives from and sends to. The ends of a pair have them crossed.
struct channels {
  std::uint64_t in = 0, out = 0;
};

class descriptor_table {
 public:
  /// Whether only this schedule's threads can make it ready.
  bool is_inside(int descriptor) const;
  virtual_timer* timer_of(int descriptor) const;
  /// Nothing if this schedule has not made it.
  std::optional<channels> channels_of(int descriptor) const;

  void add(int descriptor, std::shared_ptr<virtual_timer> = nullptr);
  void add_pair(int first, int second);
  void duplicate(int original, int copy);
  /// For an epoll set that now watches the outside.
  void expose(int descriptor);
  void before_closing(int descriptor);
  void forget(int descriptor);

  void fire_timers(instant now);
  instant next_expiry() const;
  /// Tells those who wait of a change to a timer, or to what is inside.
  void update_waiters();

  /// Stands for all descriptors: no two steps on them are taken for independent.
  object all;
  /// A child process or a real timer may write to any of them.
  bool all_exposed = false;

 private:
  struct entry {
    bool inside = false;
    std::shared_ptr<virtual_timer> timer;
    std::optional<channels> ways;
  };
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
  const char* outside() const override { return is_outside_ ? call_ : nullptr; }

  bool is_ready() const;
  /// A scheduling point. Returns false if the deadline came first.
  bool await();
  /// The first descriptor, or its stand-in if another thread has closed it.
  int descriptor() const { return watched_.front().fd; }

 private:
  friend descriptor_table;
  void update(intent&);

  const char* call_;
  mutable std::vector<pollfd> watched_;  // The kernel writes its answers here.
  bool is_outside_ = false;
  instant deadline_;
  std::vector<int> stand_ins_;
  std::string words_;
  action waits_{.code = op::descriptor, .hides_accesses = true};
};

}  // namespace tidypool::scheduler
