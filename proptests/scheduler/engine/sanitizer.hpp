#pragma once

// The scheduler is never compiled for ThreadSanitizer, which so learns nothing from a hand-over and
// is told only of the edges that the program's own primitives make. The symbols are weak, so that
// one build of the library serves programs with and without a sanitizer.

// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" {
[[gnu::weak]] void __sanitizer_print_stack_trace();
[[gnu::weak]] void __tsan_acquire(void*);
[[gnu::weak]] void __tsan_release(void*);
[[gnu::weak]] void AnnotateIgnoreWritesBegin(const char*, int);
[[gnu::weak]] void AnnotateIgnoreWritesEnd(const char*, int);
}
// NOLINTEND(bugprone-reserved-identifier)

namespace tidypool::scheduler::sanitizer {

inline bool present() { return __sanitizer_print_stack_trace != nullptr; }

inline void acquire(const void* edge) {
  if (__tsan_acquire != nullptr) __tsan_acquire(const_cast<void*>(edge));
}

inline void release(const void* edge) {
  if (__tsan_release != nullptr) __tsan_release(const_cast<void*>(edge));
}

/// Hides this thread's reads and writes, those inside malloc and memcpy too, until `look`.
inline void look_away() {
  if (AnnotateIgnoreWritesBegin != nullptr) AnnotateIgnoreWritesBegin("", 0);
}

inline void look() {
  if (AnnotateIgnoreWritesEnd != nullptr) AnnotateIgnoreWritesEnd("", 0);
}

}  // namespace tidypool::scheduler::sanitizer
