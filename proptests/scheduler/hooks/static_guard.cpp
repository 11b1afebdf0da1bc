// The guards of function-local statics. A static is made in the first schedule alone, so its
// constructor takes no steps if it can help it: see once.cpp. These cannot forward to the real
// functions, which a program with a static libstdc++ no longer has once it has ours.

#include <cxxabi.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <climits>

#include "proptests/scheduler/engine/engine.hpp"
#include "proptests/scheduler/engine/real.hpp"

namespace tidypool::scheduler {
namespace {

using guard_word = __cxxabiv1::__guard;

// The compiler tests the first byte.
constexpr int guard_made = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? 1 : 1 << 24;
constexpr int guard_busy = 1 << 8;
constexpr int guard_awaited = 1 << 16;

void leave_guard(void* guard, int state) {
  sanitizer::release(guard);
  const int before = __atomic_exchange_n(static_cast<int*>(guard), state, __ATOMIC_RELEASE);
  if (before == guard_awaited) syscall(SYS_futex, guard, FUTEX_WAKE_PRIVATE, INT_MAX);
  if (controlled != nullptr) --controlled->undisturbed;
}

}  // namespace

// Weak, because a statically linked ThreadSanitizer has its own.
// NOLINTBEGIN(bugprone-reserved-identifier)
TIDYPOOL_HOOK __attribute__((weak)) int __cxa_guard_acquire(guard_word* guard) {
  const auto change = [word = reinterpret_cast<int*>(guard)](int from, int to) {
    return __sync_val_compare_and_swap(word, from, to);
  };
  int seen = 0;
  while ((seen = change(0, guard_busy)) != 0 && seen != guard_made) {
    change(guard_busy, guard_awaited);
    syscall(SYS_futex, guard, FUTEX_WAIT_PRIVATE, guard_awaited, nullptr);
  }
  sanitizer::acquire(guard);
  if (seen == guard_made) return 0;
  if (controlled != nullptr) ++controlled->undisturbed;
  return 1;
}

TIDYPOOL_HOOK __attribute__((weak)) void __cxa_guard_release(guard_word* guard) noexcept {
  leave_guard(guard, guard_made);
}

TIDYPOOL_HOOK __attribute__((weak)) void __cxa_guard_abort(guard_word* guard) noexcept {
  leave_guard(guard, 0);
}
// NOLINTEND(bugprone-reserved-identifier)

}  // namespace tidypool::scheduler
