#pragma once

// What a schedule's processes share. It lies in a file of their supervisor's, so that it can be
// found again after an exec.

#include <sys/types.h>

#include <climits>
#include <cstdint>

#include "proptests/scheduler/runtime/run_log.hpp"
#include "proptests/scheduler/runtime/setup.hpp"

namespace tidypool::scheduler {

/// How a process stands when none of its threads can run.
struct standstill {
  instant deadline;
  /// The real time that must go by, unless the deadline comes first, before it is taken for stuck.
  instant grace;
  bool spins;
  /// A thread waits for a lock or the like, which no other process can end.
  bool is_stuck_inside;
};

struct family_record {
  struct member {
    enum state : std::uint8_t {
      followed,
      loading,  // Its new program has yet to join.
      ending,
      away,  // It takes no turns: it is not followed, or has kept the turn out of sight.
      ended,
    };

    bool takes_turns() const { return is <= ending; }

    pid_t pid;
    state is;
    bool is_unfollowed;
    std::uint64_t seed;
    standstill stands;
  };

  /// What a program that joins needs of the setup.
  struct shared_setup {
    unsigned modes;
    std::uint64_t step_limit, fair_after, steps_to_trace;
    std::chrono::milliseconds::rep patience;
    scheduler::epochs epochs;
    std::uintptr_t watched;
    bool fibers, shows_places;
  };

  /// For the supervisor, once the schedule's first process has ended: adds to its log what the
  /// others have seen, or why one has failed. Those that are left then end.
  void hand_in(run_log&);

  char path[64];
  std::uint64_t generation;  // One for each schedule.
  std::uint64_t heartbeat;
  shared_setup settings;

  // One process runs at a time, until none of its threads can.
  int turn;
  unsigned idle_turns;  // Since any took a step.
  instant now;
  instant waited;  // Real time, since any took a step.
  fixed_list<member, 4096> members;

  unseen_log unseen;
  std::uint64_t most_threads;
  bool saw_second_thread, saw_atomics, saw_sanitizers_atomics;

  // The account of a process that has failed. With no `end`, it has only ended badly, which is for
  // its parent to judge.
  ending end;
  reason why;
  bool has_account, is_of_the_first, by_sanitizer;
  std::uintptr_t watched;
  decltype(run_log::broken) broken;
  fixed_list<char, 1 << 12> message;
  fixed_list<char, 1 << 23> trace;
};

}  // namespace tidypool::scheduler
