// Clang's instrumentation does not say whether a compare-and-exchange is weak, so
// tidypool_instrument puts this before each file. It is C as well as C++.
#pragma once
#ifdef __clang__
#pragma clang system_header

#ifdef __cplusplus
extern "C"
#endif
    void
    tidypool_next_exchange_is(int weak) __attribute__((nothrow));

#define __atomic_compare_exchange_n(at, old, value, weak, ...) \
  (tidypool_next_exchange_is(weak), __atomic_compare_exchange_n(at, old, value, weak, __VA_ARGS__))
#define __atomic_compare_exchange(at, old, value, weak, ...) \
  (tidypool_next_exchange_is(weak), __atomic_compare_exchange(at, old, value, weak, __VA_ARGS__))
#define __c11_atomic_compare_exchange_weak(...) \
  (tidypool_next_exchange_is(1), __c11_atomic_compare_exchange_weak(__VA_ARGS__))
#endif
