#pragma once

#include <cstddef>
#include <cstdint>

namespace tidypool::scheduler {

/// What schedules have done that the scheduler could not see or control.
struct unseen_log {
  static constexpr std::size_t most_calls = 1024;

  enum kind : unsigned {
    plain_memory = 1,      // Threads ran with nothing to watch their plain accesses.
    files = 2,             // One was changed.
    processes = 4,         // A child was not followed to its end.
    outside = 8,           // Something was read, written or awaited there.
    timeouts = 16,         // A wait could have timed out early, and was not allowed to.
    inner_calls = 32,      // Only the system calls that come by a hook could be watched.
    childs_schedule = 64,  // A child had threads, whose schedules only a sample can choose.
  };

  void note(kind one) { kinds |= one; }
  bool has(kind one) const { return (kinds & one) != 0; }

  /// A system call that the table lacks. The last number stands for all that are higher.
  void note_call(std::size_t number) {
    note(outside);
    calls[number < most_calls ? number : most_calls - 1] = true;
  }

  void add(const unseen_log& more) {
    kinds |= more.kinds;
    if (!more.has(outside)) return;
    for (std::size_t number = 0; number < most_calls; ++number) calls[number] |= more.calls[number];
  }

  unsigned kinds;
  bool calls[most_calls];
};

}  // namespace tidypool::scheduler
