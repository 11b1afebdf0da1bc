#pragma once

// What instrumented code tells the scheduler. The symbols are weak for the caller, since an
// instrumented library also works in a program that has no scheduler.

#include <cstddef>
#include <cstdint>

namespace tidypool::scheduler {

__extension__ using wide = unsigned __int128;

/// As the compilers number them.
enum class order : std::uint8_t { relaxed, consume, acquire, release, acq_rel, seq_cst };

/// Compilers put hints in the higher bits.
constexpr order order_of(int number) {
  return static_cast<order>((number & 7) > 5 ? 5 : number & 7);
}

struct atomic_call {
  enum kind : std::uint8_t { load, store, update, exchange_if, weak_exchange_if };

  void* address;
  std::uint8_t size;
  kind does;
  order on_success, on_failure;
  const void* caller;
  wide expected, operand;
  /// Does it to the real memory, and returns the value that was there.
  wide (*perform)(const atomic_call&);
};

struct atomic_result {
  wide found;
  bool wrote;
};

inline atomic_result performed(const atomic_call& call) {
  const wide found = call.perform(call);
  const bool compares = call.does >= atomic_call::exchange_if;
  return {found, compares ? found == call.expected : call.does != atomic_call::load};
}

/// A function that shows the scheduler what libc's function of that name touches, and calls it.
struct wrapper {
  const char* name;
  const void* function;
};

}  // namespace tidypool::scheduler

#pragma GCC visibility push(default)
extern "C" {
tidypool::scheduler::atomic_result tidypool_atomic(
    const tidypool::scheduler::atomic_call&) noexcept;
void tidypool_fence(tidypool::scheduler::order) noexcept;
/// Before a plain read or write.
void tidypool_access(const void* address, std::size_t size, bool writes,
                     const void* caller) noexcept;
/// An edge of happens-before that no instrumented operation makes.
void tidypool_acquire(const void* edge) noexcept;
void tidypool_release(const void* edge) noexcept;
/// Before a call on a descriptor, which may race with its closing.
void tidypool_use_descriptor(int descriptor, const void* caller) noexcept;
/// While a thread's changes add up to more than 0, its accesses race with nothing.
void tidypool_ignore_accesses(int change) noexcept;
void tidypool_waive_races(const void* start, std::size_t size) noexcept;

/// The other way round: a program that is built with MEMORY has this. It ends with a null name.
extern const tidypool::scheduler::wrapper tidypool_wrappers[];
}
#pragma GCC visibility pop
