// The guards of function-local statics. These cannot forward to the real functions, which a program
// with a static libstdc++ no longer has once it has ours.

#include <linux/futex.h>
#include <sys/syscall.h>

#include <climits>

#include "proptests/scheduler/runtime/hooks/mutex.hpp"
#include "proptests/scheduler/runtime/real.hpp"

namespace tidypool::scheduler {
namespace {

constexpr action awaits_static{.code = op::once, .noun = "static", .waits = "waits for"};

// The compiler tests the first byte.
constexpr int guard_made = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? 1 : 1 << 24;
constexpr int guard_busy = 1 << 8;
constexpr int guard_awaited = 1 << 16;

bool enter_controlled_guard(const entry& in, const int* guard) {
  object& record = in->objects.at(guard);
  if (record.owner != nullptr)
    in->reach({.what = &awaits_static, .on = &record, .waits = &is_free});
  in->write(record);
  in->acquire(guard);
  if (*guard == guard_made) return false;
  record.owner = &in.self();
  ++in.self().initialising;
  return true;
}

void leave_guard(int* guard, int state) {
  const entry in;
  if (in) {
    object& record = in->objects.at(guard);
    in->write(record);
    record.owner = nullptr;
    in->release(guard);
    --in.self().initialising;
  } else {
    sanitizer::release(guard);
  }
  const int before = __atomic_exchange_n(guard, state, __ATOMIC_RELEASE);
  if (in && in->known_memory() != nullptr) in->memory().release_store(guard);
  if (before == guard_awaited) real_syscall(SYS_futex, word(guard), FUTEX_WAKE_PRIVATE, INT_MAX);
}

}  // namespace

// Each C++ library declares these with types of its own.
TIDYPOOL_WEAK_HOOK int acquire_guard(int*) __asm__("__cxa_guard_acquire");
TIDYPOOL_WEAK_HOOK void release_guard(int*) noexcept __asm__("__cxa_guard_release");
TIDYPOOL_WEAK_HOOK void abort_guard(int*) noexcept __asm__("__cxa_guard_abort");

int acquire_guard(int* guard) {
  if (const entry in; in) return enter_controlled_guard(in, guard) ? 1 : 0;
  const auto change = [&](int from, int to) {
    return __sync_val_compare_and_swap(guard, from, to);
  };
  int seen = 0;
  while ((seen = change(0, guard_busy)) != 0 && seen != guard_made) {
    change(guard_busy, guard_awaited);
    real_syscall(SYS_futex, word(guard), FUTEX_WAIT_PRIVATE, guard_awaited);
  }
  sanitizer::acquire(guard);
  return seen == guard_made ? 0 : 1;
}

void release_guard(int* guard) noexcept { leave_guard(guard, guard_made); }

void abort_guard(int* guard) noexcept { leave_guard(guard, 0); }

}  // namespace tidypool::scheduler
