#pragma once

// The way from the middle of a function into the scheduler, and back with every register and flag
// as it was. To an unwinder it looks like a signal's frame, so a stack has the instruction's line.

#include <cstddef>
#include <cstdint>

namespace tidypool::scheduler::patching {

/// Who comes through a gate. It travels in one register.
struct arrival {
  /// Besides the roles: the stall watch has interrupted the thread.
  static constexpr std::uint8_t found_spinning = 0x80, found_stuck = 0x81;

  std::uint64_t code : 48;
  std::uint64_t why : 8;
  std::uint64_t size : 3;  // Of the operand, as a power of two.
  std::uint64_t is_thread_local : 1;
  std::uint64_t is_done : 1;  // The instruction has just run.
};

/// How far a caller lowers the stack: past the red zone, a word to return by, and then rdi and rsi.
inline constexpr std::size_t red_zone = 128, gate_depth = red_zone + 3 * sizeof(void*);

/// What a gate adds to that: its return address, the flags, the arrival and thirteen registers.
inline constexpr std::size_t saved_size = 16 * sizeof(void*);

/// A spin comes to the scheduler once in this many turns.
inline constexpr unsigned turns_an_arrival = 64;

/// Each is called with an operand's address in rdi, and the arrival in rsi.
struct gate_addresses {
  // These two return at once for a thread that is not under control.
  const void* for_any;
  const void* for_spins;
  /// This one is jumped to, with `resume` for a return address.
  const void* for_intruders;
  const void* resume;
};

/// All are null on a processor that has none.
gate_addresses gates();

/// What the gates call. From `saved` up lie the thread's general registers, and then its stack.
extern "C" [[gnu::visibility("hidden")]] void tidypool_on_arrival(std::uintptr_t operand, arrival,
                                                                  const void* saved) noexcept;

}  // namespace tidypool::scheduler::patching
