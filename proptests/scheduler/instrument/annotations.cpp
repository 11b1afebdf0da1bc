// What libraries tell ThreadSanitizer: <sanitizer/tsan_interface.h>, and the older dynamic
// annotations. Each is weak, since some libraries bring empty ones of their own.

#include "proptests/scheduler/instrument/calls.hpp"

#pragma weak tidypool_access
#pragma weak tidypool_acquire
#pragma weak tidypool_release
#pragma weak tidypool_ignore_accesses
#pragma weak tidypool_waive_races

namespace {

void acquire(const void* edge) {
  if (tidypool_acquire != nullptr) tidypool_acquire(edge);
}

void release(const void* edge) {
  if (tidypool_release != nullptr) tidypool_release(edge);
}

void ignore(int change) {
  if (tidypool_ignore_accesses != nullptr) tidypool_ignore_accesses(change);
}

void waive(const void* start, std::size_t size) {
  if (tidypool_waive_races != nullptr) tidypool_waive_races(start, size);
}

void use_object(const void* object, bool writes, const void* caller) {
  if (tidypool_access != nullptr) tidypool_access(object, 1, writes, caller);
}

// Readers are ordered before the next writer, but not before each other.
void lock(const char* mutex, bool shares) {
  acquire(mutex);
  if (!shares) acquire(mutex + 1);
}

void unlock(const char* mutex, bool shares) { release(shares ? mutex + 1 : mutex); }

constexpr unsigned read_lock = 1 << 3, try_failed = 1 << 5;

constinit char only_fiber = 0;

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier)
#define TIDYPOOL_NOTE extern "C" [[gnu::weak, gnu::visibility("hidden")]]
// These begin with a file and a line.
#define TIDYPOOL_DYNAMIC(name, ...) \
  TIDYPOOL_NOTE void name(const char*, int __VA_OPT__(, ) __VA_ARGS__)

// Every instrumented file calls this, so the linker takes the rest even for a weak reference.
extern "C" [[gnu::visibility("hidden")]] void __tsan_init() {}

TIDYPOOL_NOTE void __tsan_acquire(void* edge) { acquire(edge); }
TIDYPOOL_NOTE void __tsan_release(void* edge) { release(edge); }
TIDYPOOL_DYNAMIC(AnnotateHappensAfter, void* edge) { acquire(edge); }
TIDYPOOL_DYNAMIC(AnnotateHappensBefore, void* edge) { release(edge); }
TIDYPOOL_DYNAMIC(WTFAnnotateHappensAfter, void* edge) { acquire(edge); }
TIDYPOOL_DYNAMIC(WTFAnnotateHappensBefore, void* edge) { release(edge); }

// A lock's own accesses, between a `pre` and its `post`, are its own affair.
TIDYPOOL_NOTE void __tsan_mutex_pre_lock(void*, unsigned) { ignore(1); }
TIDYPOOL_NOTE void __tsan_mutex_post_lock(char* mutex, unsigned flags, int) {
  ignore(-1);
  if ((flags & try_failed) == 0) lock(mutex, (flags & read_lock) != 0);
}
TIDYPOOL_NOTE int __tsan_mutex_pre_unlock(char* mutex, unsigned flags) {
  unlock(mutex, (flags & read_lock) != 0);
  ignore(1);
  return 0;
}
TIDYPOOL_NOTE void __tsan_mutex_post_unlock(void*, unsigned) { ignore(-1); }
TIDYPOOL_NOTE void __tsan_mutex_pre_signal(void*, unsigned) { ignore(1); }
TIDYPOOL_NOTE void __tsan_mutex_post_signal(void*, unsigned) { ignore(-1); }
TIDYPOOL_NOTE void __tsan_mutex_pre_divert(void*, unsigned) { ignore(-1); }
TIDYPOOL_NOTE void __tsan_mutex_post_divert(void*, unsigned) { ignore(1); }
TIDYPOOL_DYNAMIC(AnnotateRWLockAcquired, char* mutex, long writes) { lock(mutex, writes == 0); }
TIDYPOOL_DYNAMIC(AnnotateRWLockReleased, char* mutex, long writes) { unlock(mutex, writes == 0); }

TIDYPOOL_DYNAMIC(AnnotateBenignRace, void* start) { waive(start, 1); }
TIDYPOOL_DYNAMIC(AnnotateBenignRaceSized, void* start, std::size_t size) { waive(start, size); }
TIDYPOOL_DYNAMIC(WTFAnnotateBenignRaceSized, void* start, std::size_t size) { waive(start, size); }

// As in ThreadSanitizer, each of these hides reads and writes alike.
TIDYPOOL_DYNAMIC(AnnotateIgnoreReadsBegin) { ignore(1); }
TIDYPOOL_DYNAMIC(AnnotateIgnoreReadsEnd) { ignore(-1); }
TIDYPOOL_DYNAMIC(AnnotateIgnoreWritesBegin) { ignore(1); }
TIDYPOOL_DYNAMIC(AnnotateIgnoreWritesEnd) { ignore(-1); }
TIDYPOOL_NOTE void __tsan_ignore_thread_begin() { ignore(1); }
TIDYPOOL_NOTE void __tsan_ignore_thread_end() { ignore(-1); }

TIDYPOOL_NOTE void __tsan_external_read(void* object, void*, void*) {
  use_object(object, false, __builtin_return_address(0));
}
TIDYPOOL_NOTE void __tsan_external_write(void* object, void*, void*) {
  use_object(object, true, __builtin_return_address(0));
}
TIDYPOOL_NOTE const void* __tsan_external_register_tag(const char* name) { return name; }

// A fiber counts as the thread that runs it.
TIDYPOOL_NOTE void* __tsan_get_current_fiber() { return &only_fiber; }
TIDYPOOL_NOTE void* __tsan_create_fiber(unsigned) { return &only_fiber; }

TIDYPOOL_NOTE int RunningOnValgrind() { return 0; }
TIDYPOOL_NOTE double ValgrindSlowdown() { return 1; }

// The rest tell nothing that the scheduler needs.
#define TIDYPOOL_UNHEEDED(name) \
  TIDYPOOL_NOTE void name() {}
TIDYPOOL_UNHEEDED(__tsan_mutex_create)
TIDYPOOL_UNHEEDED(__tsan_mutex_destroy)
TIDYPOOL_UNHEEDED(__tsan_destroy_fiber)
TIDYPOOL_UNHEEDED(__tsan_switch_to_fiber)
TIDYPOOL_UNHEEDED(__tsan_set_fiber_name)
TIDYPOOL_UNHEEDED(__tsan_external_register_header)
TIDYPOOL_UNHEEDED(__tsan_external_assign_tag)
TIDYPOOL_UNHEEDED(__tsan_flush_memory)
TIDYPOOL_UNHEEDED(AnnotateRWLockCreate)
TIDYPOOL_UNHEEDED(AnnotateRWLockCreateStatic)
TIDYPOOL_UNHEEDED(AnnotateRWLockDestroy)
TIDYPOOL_UNHEEDED(AnnotateCondVarSignal)
TIDYPOOL_UNHEEDED(AnnotateCondVarSignalAll)
TIDYPOOL_UNHEEDED(AnnotateCondVarWait)
TIDYPOOL_UNHEEDED(AnnotateMutexIsNotPHB)
TIDYPOOL_UNHEEDED(AnnotateMutexIsUsedAsCondVar)
TIDYPOOL_UNHEEDED(AnnotatePCQCreate)
TIDYPOOL_UNHEEDED(AnnotatePCQDestroy)
TIDYPOOL_UNHEEDED(AnnotatePCQGet)
TIDYPOOL_UNHEEDED(AnnotatePCQPut)
TIDYPOOL_UNHEEDED(AnnotateIgnoreSyncBegin)
TIDYPOOL_UNHEEDED(AnnotateIgnoreSyncEnd)
TIDYPOOL_UNHEEDED(AnnotateEnableRaceDetection)
TIDYPOOL_UNHEEDED(AnnotateExpectRace)
TIDYPOOL_UNHEEDED(AnnotateFlushExpectedRaces)
TIDYPOOL_UNHEEDED(AnnotateFlushState)
TIDYPOOL_UNHEEDED(AnnotateNewMemory)
TIDYPOOL_UNHEEDED(AnnotateMemoryIsInitialized)
TIDYPOOL_UNHEEDED(AnnotateMemoryIsUninitialized)
TIDYPOOL_UNHEEDED(AnnotatePublishMemoryRange)
TIDYPOOL_UNHEEDED(AnnotateUnpublishMemoryRange)
TIDYPOOL_UNHEEDED(AnnotateTraceMemory)
TIDYPOOL_UNHEEDED(AnnotateThreadName)
TIDYPOOL_UNHEEDED(AnnotateNoOp)
// NOLINTEND(bugprone-reserved-identifier)
