// What tidypool_instrument(TARGET MEMORY) adds: plain accesses, those of memcpy and its kin too.
// The linker's --wrap sends the target's calls of those here.

#include <algorithm>
#include <cstring>

#include "proptests/scheduler/instrument/calls.hpp"

#pragma weak tidypool_access

#pragma GCC visibility push(hidden)

namespace {

[[gnu::always_inline]] inline void access(const void* address, std::size_t size, bool writes) {
  if (tidypool_access != nullptr)
    tidypool_access(address, size, writes, __builtin_return_address(0));
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses)
#define TIDYPOOL_WATCHED(bytes)                                             \
  void __tsan_read##bytes(void* at) { access(at, bytes, false); }           \
  void __tsan_write##bytes(void* at) { access(at, bytes, true); }           \
  void __tsan_unaligned_read##bytes(void* at) { access(at, bytes, false); } \
  void __tsan_unaligned_write##bytes(void* at) { access(at, bytes, true); }

#define TIDYPOOL_WRAP(result, name, ...)                            \
  [[gnu::visibility("default")]] result __real_##name(__VA_ARGS__); \
  result __wrap_##name(__VA_ARGS__)

#define TIDYPOOL_COPY(name)                                                  \
  TIDYPOOL_WRAP(void*, name, void* to, const void* from, std::size_t size) { \
    access(from, size, false);                                               \
    access(to, size, true);                                                  \
    return __real_##name(to, from, size);                                    \
  }

#define TIDYPOOL_COMPARE(name)                                                      \
  TIDYPOOL_WRAP(int, name, const void* left, const void* right, std::size_t size) { \
    access(left, size, false);                                                      \
    access(right, size, false);                                                     \
    return __real_##name(left, right, size);                                        \
  }

#define TIDYPOOL_COPY_STRING(name)                         \
  TIDYPOOL_WRAP(char*, name, char* to, const char* from) { \
    access(from, __real_strlen(from) + 1, false);          \
    access(to, __real_strlen(from) + 1, true);             \
    return __real_##name(to, from);                        \
  }

extern "C" {
/// The linker is asked for this, and so takes the rest.
void tidypool_watches_memory() {}

TIDYPOOL_WATCHED(1)
TIDYPOOL_WATCHED(2)
TIDYPOOL_WATCHED(4)
TIDYPOOL_WATCHED(8)
TIDYPOOL_WATCHED(16)
void __tsan_read_range(void* at, std::size_t size) { access(at, size, false); }
void __tsan_write_range(void* at, std::size_t size) { access(at, size, true); }
void __tsan_vptr_read(void** at) { access(static_cast<void*>(at), sizeof *at, false); }
// The most derived destructor writes the pointer that is there already, which harms no caller.
void __tsan_vptr_update(void** at, void* table) {
  access(static_cast<void*>(at), sizeof *at, *at != table);
}

TIDYPOOL_COPY(memcpy)
TIDYPOOL_COPY(memmove)
TIDYPOOL_COPY(mempcpy)
TIDYPOOL_COMPARE(memcmp)
TIDYPOOL_COMPARE(bcmp)

TIDYPOOL_WRAP(void*, memset, void* to, int byte, std::size_t size) {
  access(to, size, true);
  return __real_memset(to, byte, size);
}

TIDYPOOL_WRAP(const char*, memchr, const char* text, int byte, std::size_t size) {
  const char* const found = __real_memchr(text, byte, size);
  access(text, found == nullptr ? size : found - text + 1, false);
  return found;
}

TIDYPOOL_WRAP(std::size_t, strlen, const char* text) {
  access(text, __real_strlen(text) + 1, false);
  return __real_strlen(text);
}

TIDYPOOL_COPY_STRING(strcpy)
TIDYPOOL_COPY_STRING(stpcpy)

TIDYPOOL_WRAP(char*, strncpy, char* to, const char* from, std::size_t size) {
  access(from, std::min(strnlen(from, size) + 1, size), false);
  access(to, size, true);
  return __real_strncpy(to, from, size);
}

TIDYPOOL_WRAP(char*, strcat, char* to, const char* from) {
  __wrap_strcpy(to + __wrap_strlen(to), from);
  return to;
}

TIDYPOOL_WRAP(int, strncmp, const char* left, const char* right, std::size_t size) {
  std::size_t same = 0;
  while (same < size && left[same] == right[same] && left[same] != 0) ++same;
  access(left, std::min(same + 1, size), false);
  access(right, std::min(same + 1, size), false);
  return __real_strncmp(left, right, size);
}

TIDYPOOL_WRAP(int, strcmp, const char* left, const char* right) {
  return __wrap_strncmp(left, right, __real_strlen(left) + 1);
}

// Clang calls these for the copies that it makes itself.
[[gnu::alias("__wrap_memcpy")]] void* __tsan_memcpy(void*, const void*, std::size_t);
[[gnu::alias("__wrap_memmove")]] void* __tsan_memmove(void*, const void*, std::size_t);
[[gnu::alias("__wrap_memset")]] void* __tsan_memset(void*, int, std::size_t);
}
// NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses)

#pragma GCC visibility pop
