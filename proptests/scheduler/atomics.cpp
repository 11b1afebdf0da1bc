// Stands in for ThreadSanitizer's runtime. With -fsanitize=thread the compiler turns each atomic
// operation into a call, and here each call is a scheduling point. All are sequentially consistent.

#include <cstddef>
#include <cstdint>

#include "proptests/scheduler/runtime/hooks/atomic.hpp"

// An instrumented library also works in a program that has no scheduler.
#pragma weak tidypool_before_atomic
#pragma weak tidypool_after_atomic

namespace {

__extension__ using uint128 = unsigned __int128;

template <class T>
T load(const T* address) {
  return __atomic_load_n(address, __ATOMIC_SEQ_CST);
}

template <class T>
bool replace(T* address, T expected, T desired) {
  return __atomic_compare_exchange_n(address, &expected, desired, false, __ATOMIC_SEQ_CST,
                                     __ATOMIC_SEQ_CST);
}

// Sixteen bytes would need libatomic, so they share a lock.
bool wide_lock = false;

template <class Operation>
auto under_wide_lock(Operation operation) {
  while (__atomic_test_and_set(&wide_lock, __ATOMIC_SEQ_CST)) {
  }
  const auto result = operation();
  __atomic_clear(&wide_lock, __ATOMIC_SEQ_CST);
  return result;
}

uint128 load(const uint128* address) {
  return under_wide_lock([&] { return *address; });
}

bool replace(uint128* address, uint128 expected, uint128 desired) {
  return under_wide_lock([&] {
    if (*address != expected) return false;
    *address = desired;
    return true;
  });
}

/// Replaces the value with `change(value)`, and returns the old one.
template <class T, class Change>
T update(T* address, Change change) {
  const bool scheduled = tidypool_before_atomic != nullptr;
  if (scheduled) tidypool_before_atomic();
  for (;;) {
    const T before = load(address);
    const auto after = static_cast<T>(change(before));
    if (after != before && !replace(address, before, after)) continue;
    if (scheduled) tidypool_after_atomic(address, after != before);
    return before;
  }
}

template <class T>
T compare_exchange(T* address, T expected, T desired) {
  return update(address, [&](T old) { return old == expected ? desired : old; });
}

template <class T>
bool compare_exchange(T* address, T* expected, T desired) {
  const T found = compare_exchange(address, *expected, desired);
  if (found == *expected) return true;
  *expected = found;
  return false;
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses)
#define TIDYPOOL_UPDATE(bits, T, name, expression)                              \
  T __tsan_atomic##bits##_##name(T* address, T value, int) {                    \
    return update(address, [&]([[maybe_unused]] T old) { return expression; }); \
  }

#define TIDYPOOL_ATOMICS(bits, T)                                                                 \
  T __tsan_atomic##bits##_load(T* address, int) {                                                 \
    return update(address, [](T old) { return old; });                                            \
  }                                                                                               \
  void __tsan_atomic##bits##_store(T* address, T value, int) {                                    \
    update(address, [&](T) { return value; });                                                    \
  }                                                                                               \
  TIDYPOOL_UPDATE(bits, T, exchange, value)                                                       \
  TIDYPOOL_UPDATE(bits, T, fetch_add, old + value)                                                \
  TIDYPOOL_UPDATE(bits, T, fetch_sub, old - value)                                                \
  TIDYPOOL_UPDATE(bits, T, fetch_and, (old & value))                                              \
  TIDYPOOL_UPDATE(bits, T, fetch_or, old | value)                                                 \
  TIDYPOOL_UPDATE(bits, T, fetch_xor, old ^ value)                                                \
  TIDYPOOL_UPDATE(bits, T, fetch_nand, ~(old & value))                                            \
  int __tsan_atomic##bits##_compare_exchange_strong(T* address, T* expected, T value, int, int) { \
    return compare_exchange(address, expected, value);                                            \
  }                                                                                               \
  int __tsan_atomic##bits##_compare_exchange_weak(T* address, T* expected, T value, int, int) {   \
    return compare_exchange(address, expected, value);                                            \
  }                                                                                               \
  T __tsan_atomic##bits##_compare_exchange_val(T* address, T expected, T value, int, int) {       \
    return compare_exchange(address, expected, value);                                            \
  }

#define TIDYPOOL_PLAIN_ACCESSES(bytes)        \
  void __tsan_read##bytes(void*) {}           \
  void __tsan_write##bytes(void*) {}          \
  void __tsan_unaligned_read##bytes(void*) {} \
  void __tsan_unaligned_write##bytes(void*) {}

extern "C" {
TIDYPOOL_ATOMICS(8, std::uint8_t)
TIDYPOOL_ATOMICS(16, std::uint16_t)
TIDYPOOL_ATOMICS(32, std::uint32_t)
TIDYPOOL_ATOMICS(64, std::uint64_t)
TIDYPOOL_ATOMICS(128, uint128)
void __tsan_atomic_thread_fence(int) { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
void __tsan_atomic_signal_fence(int) {}

// GCC cannot be told to leave out these calls.
TIDYPOOL_PLAIN_ACCESSES(1)
TIDYPOOL_PLAIN_ACCESSES(2)
TIDYPOOL_PLAIN_ACCESSES(4)
TIDYPOOL_PLAIN_ACCESSES(8)
TIDYPOOL_PLAIN_ACCESSES(16)
void __tsan_read_range(void*, std::size_t) {}
void __tsan_write_range(void*, std::size_t) {}
void __tsan_vptr_update(void*, void*) {}
void __tsan_func_entry(void*) {}
void __tsan_func_exit() {}
void __tsan_init() {}
}
// NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses)
