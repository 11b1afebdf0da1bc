#pragma once

#include <sys/types.h>

#include <cstdint>

#include "proptests/base/kinds.hpp"
#include "proptests/scheduler/runtime/choice.hpp"
#include "proptests/scheduler/runtime/kernel/unseen.hpp"
#include "proptests/scheduler/runtime/shared_memory.hpp"

namespace tidypool::scheduler {

using reports::advice;
using reports::reason;

enum class ending : std::uint8_t {
  none,     // The process still runs, or died without a word.
  renewed,  // The search goes on in a new process.
  sampled,  // The strategy has no more schedules, and none failed.
  learnt,   // The latest schedule passed, and has added to `racy_code`.
  failed,
  too_long,  // Past the step limit.
  undecided,
};

/// What a worker has done so far. Its parent can read this even after a crash.
struct run_log {
  /// Neither allocates, so both may be called from a sanitizer's report or a signal's handler.
  void add_broken(std::string_view name) {
    broken.add({});
    broken.items[broken.size - 1].append(name);
  }
  void conclude(ending how, std::string_view words, reason because = reason::none) {
    message.append(words);
    why = because;
    end = how;
  }
  /// Between two schedules.
  void note_fingerprint() {
    std::uint64_t& known = fingerprints[fingerprint / 64 % std::size(fingerprints)];
    const std::uint64_t bit = std::uint64_t{1} << fingerprint % 64;
    if ((known & bit) == 0) known |= bit, ++behaviours;
  }
  void show_life() { __atomic_store_n(&heartbeat, heartbeat + 1, __ATOMIC_RELAXED); }
  std::int64_t take_long_step() { return __atomic_exchange_n(&long_step, 0, __ATOMIC_RELAXED); }

  std::uint64_t heartbeat;
  /// The parent says here for how many nanoseconds the latest step has computed, if that is long.
  std::int64_t long_step;
  std::uint64_t schedules;
  std::uint64_t schedules_ended;
  std::uint64_t behaviours;  // Bits in `fingerprints`.
  std::uint64_t most_threads;
  std::uint64_t marks;
  std::uint64_t tallies[reports::tally_count];
  ending end;
  reason why;  // It is undecided.
  bool saw_atomics;
  bool saw_plain_accesses;
  bool saw_sanitizers_atomics;
  /// Some of the program's locked instructions are not patched.
  bool missed_instructions;
  /// One of them ran so often that its later turns were not on offer.
  bool left_out_instructions;
  bool saw_second_thread;
  unseen_log unseen;

  /// A schedule was so long that some of its choices were not on offer.
  bool went_fair;

  // From one process of the worker to the next.
  bool begun;  // The strategy has begun the schedule at `index`, which has yet to run.
  unsigned forks_due, forks_between_tries;
  pid_t keeper, sharer;

  // Of the latest schedule.
  std::uint64_t index;
  std::uint64_t steps;
  std::uint64_t fingerprint;
  /// Past this step, a schedule that is too long does nothing new.
  std::uint64_t settled;
  /// How many of its latest steps were all of spins that only another thread could end.
  std::uint64_t steps_of_spinning;
  /// The address of a race, or of a use of freed memory.
  std::uintptr_t watched;
  std::uint16_t running;
  bool by_sanitizer;
  /// The program gave up by itself, as by an exit status, and its output may say why.
  bool is_unexplained;
  bool read_clock;
  /// Real nanoseconds that were spent waiting for the outside world, in vain.
  std::int64_t waited_outside;

  std::uint64_t fingerprints[1 << 14];           // A bit for each that a schedule has had.
  fixed_list<std::size_t, 1 << 14> stack_sizes;  // One for each seat that a schedule has needed.
  fixed_list<const void*, 1 << 12> racy_code;    // Besides that of the setup.
  fixed_list<fixed_list<char, 64>, 64> broken;
  fixed_list<scheduler::advice, 8> advice;
  fixed_list<char, 1 << 16> message;
  fixed_list<char, 1 << 24> attachment;
  fixed_list<char, 1 << 26> trace;  // See trace_format.hpp.
  fixed_list<choice, 1 << 22> choices;
};

}  // namespace tidypool::scheduler
