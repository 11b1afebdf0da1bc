#pragma once

// The scheduler is never compiled for ThreadSanitizer, which so learns nothing from a hand-over and
// is told only of the edges that the program's own primitives make. The symbols are weak, so that
// one build of the library serves programs with and without a sanitizer.
//
// Other files ask for what they need by one of these names, and never which sanitizer is there.

#include <cstddef>
#include <cstdint>

// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" {
[[gnu::weak]] void __sanitizer_print_stack_trace();
[[gnu::weak]] int __sanitizer_install_malloc_and_free_hooks(void (*)(const volatile void*,
                                                                     std::size_t),
                                                            void (*)(const volatile void*));
[[gnu::weak]] int __sanitizer_get_ownership(const volatile void*);
[[gnu::weak]] std::size_t __sanitizer_get_allocated_size(const volatile void*);
[[gnu::weak]] int __asan_address_is_poisoned(const volatile void*);
[[gnu::weak]] void __tsan_java_init();
[[gnu::weak]] void __tsan_read1(void*);
[[gnu::weak]] void __tsan_write_range(void*, std::size_t);
[[gnu::weak]] void __tsan_acquire(void*);
[[gnu::weak]] void __tsan_release(void*);
[[gnu::weak]] void AnnotateIgnoreWritesBegin(const char*, int);
[[gnu::weak]] void AnnotateIgnoreWritesEnd(const char*, int);
}
// NOLINTEND(bugprone-reserved-identifier)

namespace tidypool::scheduler::sanitizer {

inline bool present() { return __sanitizer_print_stack_trace != nullptr; }

/// Whether it is ThreadSanitizer. Code from tidypool_instrument has most of that one's functions
/// too, so this asks for one that only the real runtime has.
inline bool watches_threads() { return __tsan_java_init != nullptr; }

// What it keeps to itself.

/// It has handlers for the fatal signals, and its own way to report.
inline bool reports_failures() { return present(); }

/// The program's blocks come from its allocator, so a schedule's heap cannot be emptied.
inline bool keeps_the_heap() { return present(); }

/// It notes a thread's stack when that starts, and would take a second thread there for the first.
inline bool keeps_the_stacks() { return present(); }

/// The program's atomic operations are calls of its runtime.
inline bool keeps_the_atomics() { return watches_threads(); }

/// It does so with its locks held, and on stacks of its own.
inline bool makes_its_own_system_calls() { return present(); }

/// An address in its runtime, or null.
inline const void* some_code() { return reinterpret_cast<void*>(__sanitizer_print_stack_trace); }

/// A hook passes a call on to its interceptor, if it has one.
inline bool may_intercept() { return present(); }

/// It intercepts so much that it is safe to look for an interceptor even while it starts up. A
/// search in vain allocates, which one with few interceptors may be in the middle of.
inline bool intercepts_nearly_all() {
  return watches_threads() || __asan_address_is_poisoned != nullptr;
}

// What it costs.

/// No rollback puts its state back, so each schedule takes a fork.
inline bool needs_a_process_a_schedule() { return present(); }

/// ThreadSanitizer is blind in a process that was forked beside another thread.
inline bool survives_a_fork_beside_threads() { return !watches_threads(); }

/// How much longer than usual a thread may be blocked: a report waits for a symbolizer.
inline int patience_factor() { return present() ? 5 : 1; }

// What it is told, and asked.

inline void acquire(const void* edge) {
  if (watches_threads()) __tsan_acquire(const_cast<void*>(edge));
}

inline void release(const void* edge) {
  if (watches_threads()) __tsan_release(const_cast<void*>(edge));
}

/// g++ 12's ThreadSanitizer keeps four accesses to a word, and drops one by its count of the
/// thread's events. That count must vary between schedules, or the same race would be lost in all
/// of them.
inline void vary_its_count(std::uint64_t by_chance) {
  static constinit char never_acquired = 0;
  if (!watches_threads()) return;
  for (by_chance %= 4; by_chance > 0; --by_chance) __tsan_release(&never_acquired);
}

/// Hides this thread's reads and writes, those inside malloc and memcpy too, until `look`.
inline void look_away() {
  if (watches_threads()) AnnotateIgnoreWritesBegin("", 0);
}

inline void look() {
  if (watches_threads()) AnnotateIgnoreWritesEnd("", 0);
}

/// Has it call `before_free` with each block that the program is about to free.
template <void (*before_free)(const void*)>
void watch_frees() {
  if (__sanitizer_install_malloc_and_free_hooks == nullptr) return;
  __sanitizer_install_malloc_and_free_hooks(
      [](const volatile void*, std::size_t) {},
      [](const volatile void* block) { before_free(const_cast<const void*>(block)); });
}

/// 0 if it is no block of its heap.
inline std::size_t size_of(const void* block) {
  return __sanitizer_get_ownership(block) == 0 ? 0 : __sanitizer_get_allocated_size(block);
}

inline bool forbids(const void* address) {
  return __asan_address_is_poisoned != nullptr && __asan_address_is_poisoned(address) != 0;
}

/// Lets ThreadSanitizer see that the program uses an object, which may race with its freeing.
inline void show_read(const void* address) {
  if (!watches_threads()) return;
  look();
  __tsan_read1(const_cast<void*>(address));
  look_away();
}

/// Lets it see that a hook fills the program's memory, as libc or the kernel would have.
inline void show_write(const void* start, std::size_t size) {
  if (!watches_threads()) return;
  look();
  __tsan_write_range(const_cast<void*>(start), size);
  look_away();
}

}  // namespace tidypool::scheduler::sanitizer
