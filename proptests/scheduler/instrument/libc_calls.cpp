// A wrapper for each row of libc_calls.def. The linker's --wrap sends the target's calls here, and
// the scheduler sends those of the C++ library.

#include <sys/epoll.h>
#include <sys/stat.h>
#include <sys/time.h>

#include <ctime>

#include "proptests/scheduler/instrument/libc_call.hpp"

using tidypool::scheduler::libc_call;
using value = libc_call::value;

// NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses)

// Some functions are newer than some libcs.
#define TIDYPOOL_REAL_CALL [[gnu::weak]]
#define TIDYPOOL_WRAPPER [[gnu::visibility("hidden")]]

// A row's words are run inside a class, so that they need no prefix.
#define TIDYPOOL_RUN(...)                                                                          \
  struct row : libc_call {                                                                         \
    using libc_call::libc_call;                                                                    \
    [[gnu::always_inline]] value run([[maybe_unused]] value a = 0, [[maybe_unused]] value b = 0,   \
                                     [[maybe_unused]] value c = 0, [[maybe_unused]] value d = 0,   \
                                     [[maybe_unused]] value e = 0, [[maybe_unused]] value f = 0) { \
      __VA_ARGS__;                                                                                 \
      return result;                                                                               \
    }                                                                                              \
    const char* format = nullptr;                                                                  \
    std::va_list *for_libc = nullptr, *for_us = nullptr;                                           \
  } call(__builtin_return_address(0))

#define TIDYPOOL_CALL(name, before, after)                                                     \
  TIDYPOOL_REAL_CALL value __real_##name(value, value, value, value, value, value);            \
  TIDYPOOL_WRAPPER value __wrap_##name(value a, value b, value c, value d, value e, value f) { \
    TIDYPOOL_RUN(before; result = __real_##name(a, b, c, d, e, f); after);                     \
    return call.run(a, b, c, d, e, f);                                                         \
  }

#define TIDYPOOL_FIRST_0(type)
#define TIDYPOOL_FIRST_1(type) type a,
#define TIDYPOOL_FIRST_2(type) type a, type b,
#define TIDYPOOL_FIRST_3(type) type a, type b, type c,
#define TIDYPOOL_FIRST_4(type) type a, type b, type c, type d,

#define TIDYPOOL_WITH_LIST(twin, first, start, before, after)                                      \
  std::va_list for_libc, for_us;                                                                   \
  start;                                                                                           \
  va_copy(for_us, for_libc);                                                                       \
  TIDYPOOL_RUN(before; result = __real_##twin(TIDYPOOL_FIRST_##first() format, *for_libc); after); \
  call.format = format, call.for_libc = &for_libc, call.for_us = &for_us;                          \
  call.run(TIDYPOOL_FIRST_##first() 0);                                                            \
  va_end(for_us);                                                                                  \
  va_end(for_libc);                                                                                \
  return static_cast<int>(call.result)

#define TIDYPOOL_FORMATS(name, twin, first, before, after)                                       \
  TIDYPOOL_REAL_CALL int __real_##twin(TIDYPOOL_FIRST_##first(value) const char*, std::va_list); \
  TIDYPOOL_WRAPPER int __wrap_##twin(TIDYPOOL_FIRST_##first(value) const char* format,           \
                                     std::va_list given) {                                       \
    TIDYPOOL_WITH_LIST(twin, first, va_copy(for_libc, given), before, after);                    \
  }                                                                                              \
  TIDYPOOL_WRAPPER int __wrap_##name(TIDYPOOL_FIRST_##first(value) const char* format, ...) {    \
    TIDYPOOL_WITH_LIST(twin, first, va_start(for_libc, format), before, after);                  \
  }
#define TIDYPOOL_PRINTS(name, twin, first, after) \
  TIDYPOOL_FORMATS(name, twin, first, prints(format, *for_us), after)
#define TIDYPOOL_SCANS(name, twin, first, before) \
  TIDYPOOL_FORMATS(name, twin, first, before, scans(format, *for_us))

extern "C" {
#include "proptests/scheduler/instrument/libc_calls.def"

// Clang calls these for the copies that it makes itself.
[[gnu::alias("__wrap_memcpy")]] TIDYPOOL_WRAPPER decltype(__wrap_memcpy) __tsan_memcpy;
[[gnu::alias("__wrap_memmove")]] TIDYPOOL_WRAPPER decltype(__wrap_memmove) __tsan_memmove;
[[gnu::alias("__wrap_memset")]] TIDYPOOL_WRAPPER decltype(__wrap_memset) __tsan_memset;
}

#undef TIDYPOOL_CALL
#undef TIDYPOOL_FORMATS
#define TIDYPOOL_CALL(name, ...) {#name, reinterpret_cast<const void*>(__wrap_##name)},
#define TIDYPOOL_FORMATS(name, twin, ...) TIDYPOOL_CALL(name, ) TIDYPOOL_CALL(twin, )

const tidypool::scheduler::wrapper tidypool_wrappers[] = {
#include "proptests/scheduler/instrument/libc_calls.def"
    {nullptr, nullptr}};

// NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses)
