// Clang's instrumentation does not say whether a compare-and-exchange is weak, and takes any that
// finds the expected value for a success. So tidypool_instrument puts this before each file. It is
// C as well as C++.
#pragma once
#ifdef __clang__
#pragma clang system_header

#ifdef __cplusplus
extern "C" {
#endif
void tidypool_next_exchange_is(int weak) __attribute__((nothrow));
int tidypool_exchange_wrote(int found_expected) __attribute__((nothrow));
#ifdef __cplusplus
}
#endif

#define TIDYPOOL_EXCHANGE(weak, call) \
  (tidypool_next_exchange_is(weak), tidypool_exchange_wrote(call) != 0)
#define __atomic_compare_exchange_n(at, old, value, weak, ...) \
  TIDYPOOL_EXCHANGE(weak, __atomic_compare_exchange_n(at, old, value, weak, __VA_ARGS__))
#define __atomic_compare_exchange(at, old, value, weak, ...) \
  TIDYPOOL_EXCHANGE(weak, __atomic_compare_exchange(at, old, value, weak, __VA_ARGS__))
#define __c11_atomic_compare_exchange_weak(...) \
  TIDYPOOL_EXCHANGE(1, __c11_atomic_compare_exchange_weak(__VA_ARGS__))
#define __c11_atomic_compare_exchange_strong(...) \
  TIDYPOOL_EXCHANGE(0, __c11_atomic_compare_exchange_strong(__VA_ARGS__))
#endif
