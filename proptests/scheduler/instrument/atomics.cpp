// Stands in for ThreadSanitizer's runtime. With -fsanitize=thread the compiler turns each atomic
// operation into a call, and here each call goes to the scheduler.

#include <cstring>
#include <utility>

#include "proptests/scheduler/instrument/calls.hpp"

#pragma weak tidypool_atomic
#pragma weak tidypool_fence

// Each module has its own, and so is watched as it has asked.
#pragma GCC visibility push(hidden)

namespace tidypool::scheduler {
namespace {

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

wide load(const wide* address) {
  return under_wide_lock([&] { return *address; });
}

bool replace(wide* address, wide expected, wide desired) {
  return under_wide_lock([&] {
    if (*address != expected) return false;
    *address = desired;
    return true;
  });
}

/// Replaces the value with `Change()(old, operand)`.
template <class T, class Change>
wide perform(const atomic_call& call) {
  T* const address = static_cast<T*>(call.address);
  for (;;) {
    const T before = load(address);
    if (call.does >= atomic_call::exchange_if && before != call.expected) return before;
    const auto after = static_cast<T>(Change()(before, static_cast<T>(call.operand)));
    if (after == before || replace(address, before, after)) return before;
  }
}

template <class T, class Change>
[[gnu::always_inline]] inline atomic_result run(T* address, atomic_call::kind does, T operand,
                                                Change, int on_success, int on_failure = 0,
                                                T expected = 0) {
  const atomic_call call{address,
                         sizeof(T),
                         does,
                         order_of(on_success),
                         order_of(on_failure),
                         __builtin_return_address(0),
                         expected,
                         operand,
                         perform<T, Change>};
  return tidypool_atomic != nullptr ? tidypool_atomic(call) : performed(call);
}

[[gnu::tls_model("initial-exec")]] constinit thread_local bool next_is_weak = false;
[[gnu::tls_model("initial-exec")]] constinit thread_local bool weak_one_failed = false;

constexpr auto keep = [](auto old, auto) { return old; };
constexpr auto overwrite = [](auto, auto value) { return value; };

template <class T>
int tell(atomic_result result, T* expected) {
  if (!result.wrote) *expected = static_cast<T>(result.found);
  return result.wrote ? 1 : 0;
}

template <class T>
T found(atomic_result result) {
  return static_cast<T>(result.found);
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses)
#define TIDYPOOL_UPDATE(bits, T, name, expression)                                  \
  T __tsan_atomic##bits##_##name(T* address, T operand, int how) {                  \
    const auto change = []([[maybe_unused]] T old, T value) { return expression; }; \
    return found<T>(run(address, atomic_call::update, operand, change, how));       \
  }

#define TIDYPOOL_EXCHANGE_IF(bits, T, name, does)                                              \
  int __tsan_atomic##bits##_compare_exchange_##name(T* address, T* expected, T value, int how, \
                                                    int otherwise) {                           \
    return tell(run(address, atomic_call::does, value, overwrite, how, otherwise, *expected),  \
                expected);                                                                     \
  }

#define TIDYPOOL_ATOMICS(bits, T)                                                                \
  T __tsan_atomic##bits##_load(T* address, int how) {                                            \
    return found<T>(run(address, atomic_call::load, T{}, keep, how, how));                       \
  }                                                                                              \
  void __tsan_atomic##bits##_store(T* address, T value, int how) {                               \
    run(address, atomic_call::store, value, overwrite, how);                                     \
  }                                                                                              \
  TIDYPOOL_UPDATE(bits, T, exchange, value)                                                      \
  TIDYPOOL_UPDATE(bits, T, fetch_add, old + value)                                               \
  TIDYPOOL_UPDATE(bits, T, fetch_sub, old - value)                                               \
  TIDYPOOL_UPDATE(bits, T, fetch_and, (old & value))                                             \
  TIDYPOOL_UPDATE(bits, T, fetch_or, old | value)                                                \
  TIDYPOOL_UPDATE(bits, T, fetch_xor, old ^ value)                                               \
  TIDYPOOL_UPDATE(bits, T, fetch_nand, ~(old & value))                                           \
  TIDYPOOL_EXCHANGE_IF(bits, T, strong, exchange_if)                                             \
  TIDYPOOL_EXCHANGE_IF(bits, T, weak, weak_exchange_if)                                          \
  T __tsan_atomic##bits##_compare_exchange_val(T* address, T expected, T value, int how,         \
                                               int otherwise) {                                  \
    const bool is_weak = std::exchange(next_is_weak, false);                                     \
    const auto does = is_weak ? atomic_call::weak_exchange_if : atomic_call::exchange_if;        \
    const atomic_result result = run(address, does, value, overwrite, how, otherwise, expected); \
    weak_one_failed = is_weak && !result.wrote;                                                  \
    return found<T>(result);                                                                     \
  }

// memory.cpp has the real ones, for a target that asks for them.
#define TIDYPOOL_UNWATCHED __attribute__((weak))
#define TIDYPOOL_PLAIN_ACCESSES(bytes)                           \
  TIDYPOOL_UNWATCHED void __tsan_read##bytes(void*) {}           \
  TIDYPOOL_UNWATCHED void __tsan_write##bytes(void*) {}          \
  TIDYPOOL_UNWATCHED void __tsan_unaligned_read##bytes(void*) {} \
  TIDYPOOL_UNWATCHED void __tsan_unaligned_write##bytes(void*) {}

extern "C" {
void tidypool_next_exchange_is(int weak) { next_is_weak = weak != 0; }
int tidypool_exchange_wrote(int found_expected) {
  next_is_weak = false;  // One that is too wide to be instrumented has not taken it.
  return std::exchange(weak_one_failed, false) ? 0 : found_expected;
}

TIDYPOOL_ATOMICS(8, std::uint8_t)
TIDYPOOL_ATOMICS(16, std::uint16_t)
TIDYPOOL_ATOMICS(32, std::uint32_t)
TIDYPOOL_ATOMICS(64, std::uint64_t)
TIDYPOOL_ATOMICS(128, wide)
void __tsan_atomic_thread_fence(int how) {
  if (tidypool_fence != nullptr) tidypool_fence(order_of(how));
  __atomic_thread_fence(__ATOMIC_SEQ_CST);
}
void __tsan_atomic_signal_fence(int) {}

// Not every compiler can be told to leave out these calls.
TIDYPOOL_PLAIN_ACCESSES(1)
TIDYPOOL_PLAIN_ACCESSES(2)
TIDYPOOL_PLAIN_ACCESSES(4)
TIDYPOOL_PLAIN_ACCESSES(8)
TIDYPOOL_PLAIN_ACCESSES(16)
TIDYPOOL_UNWATCHED void __tsan_read_range(void*, std::size_t) {}
TIDYPOOL_UNWATCHED void __tsan_write_range(void*, std::size_t) {}
TIDYPOOL_UNWATCHED void __tsan_vptr_update(void**, void*) {}
TIDYPOOL_UNWATCHED void __tsan_vptr_read(void**) {}
TIDYPOOL_UNWATCHED void* __tsan_memcpy(void* to, const void* from, std::size_t size) {
  return std::memcpy(to, from, size);
}
TIDYPOOL_UNWATCHED void* __tsan_memmove(void* to, const void* from, std::size_t size) {
  return std::memmove(to, from, size);
}
TIDYPOOL_UNWATCHED void* __tsan_memset(void* to, int byte, std::size_t size) {
  return std::memset(to, byte, size);
}
void __tsan_func_entry(void*) {}
void __tsan_func_exit() {}
}
// NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses)

}  // namespace tidypool::scheduler

#pragma GCC visibility pop
