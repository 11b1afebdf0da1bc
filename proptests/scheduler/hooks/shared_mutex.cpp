// Read-write locks. As by default in glibc, a waiting writer does not hold new readers back.

#include <cerrno>

#include "proptests/scheduler/engine/engine.hpp"
#include "proptests/scheduler/engine/real.hpp"
#include "proptests/scheduler/hooks/time.hpp"

namespace tidypool::scheduler {
namespace {

constexpr action shares{.does = "shares", .noun = "shared mutex", .waits = "waits to share"};
constexpr action excludes{.does = "locks", .noun = "shared mutex", .waits = "waits for"};
constexpr action leaves{.does = "unlocks", .noun = "shared mutex"};

bool admits(const object& lock, const action& how) {
  return lock.owner == nullptr && (&how == &shares || lock.count == 0);
}

/// Readers are ordered before the next writer, but not before each other.
const void* readers_edge(const pthread_rwlock_t* lock) { return &lock->__data.__writers; }

int enter_as(const entry& in, const action& how, pthread_rwlock_t* lock) {
  object& record = in->object_at(lock);
  in->write(record);
  sanitizer::acquire(lock);
  if (&how == &shares) {
    ++record.count;
  } else {
    record.owner = &in.self();
    sanitizer::acquire(readers_edge(lock));
  }
  return 0;
}

int lock_as(const entry& in, const action& how, pthread_rwlock_t* lock, instant deadline) {
  object& record = in->object_at(lock);
  if (record.owner == &in.self()) return EDEADLK;
  const auto ready = [](const thread& someone) {
    return admits(*someone.next.on, *someone.next.what);
  };
  const move end = in->reach({.what = &how, .on = &record, .ready = ready, .deadline = deadline});
  return end == move::run ? enter_as(in, how, lock) : ETIMEDOUT;
}

int try_as(const entry& in, const action& how, pthread_rwlock_t* lock) {
  object& record = in->object_at(lock);
  in->reach({.what = &goes_on});
  const bool admitted = admits(record, how);
  in->trace_step(admitted ? how.does : "fails to lock", how.noun, &record);
  if (admitted) return enter_as(in, how, lock);
  in->read(record);
  ++in.self().reads_in_a_row;
  return EBUSY;
}

}  // namespace

TIDYPOOL_HOOK int pthread_rwlock_rdlock(pthread_rwlock_t* lock) noexcept {
  const entry in;
  return in ? lock_as(in, shares, lock, never) : TIDYPOOL_REAL(pthread_rwlock_rdlock)(lock);
}

TIDYPOOL_HOOK int pthread_rwlock_wrlock(pthread_rwlock_t* lock) noexcept {
  const entry in;
  return in ? lock_as(in, excludes, lock, never) : TIDYPOOL_REAL(pthread_rwlock_wrlock)(lock);
}

TIDYPOOL_HOOK int pthread_rwlock_tryrdlock(pthread_rwlock_t* lock) noexcept {
  const entry in;
  return in ? try_as(in, shares, lock) : TIDYPOOL_REAL(pthread_rwlock_tryrdlock)(lock);
}

TIDYPOOL_HOOK int pthread_rwlock_trywrlock(pthread_rwlock_t* lock) noexcept {
  const entry in;
  return in ? try_as(in, excludes, lock) : TIDYPOOL_REAL(pthread_rwlock_trywrlock)(lock);
}

TIDYPOOL_HOOK int pthread_rwlock_timedrdlock(pthread_rwlock_t* lock,
                                             const timespec* time) noexcept {
  const entry in;
  if (!in) return TIDYPOOL_REAL(pthread_rwlock_timedrdlock)(lock, time);
  return lock_as(in, shares, lock, deadline_at(CLOCK_REALTIME, time));
}

TIDYPOOL_HOOK int pthread_rwlock_timedwrlock(pthread_rwlock_t* lock,
                                             const timespec* time) noexcept {
  const entry in;
  if (!in) return TIDYPOOL_REAL(pthread_rwlock_timedwrlock)(lock, time);
  return lock_as(in, excludes, lock, deadline_at(CLOCK_REALTIME, time));
}

TIDYPOOL_HOOK int pthread_rwlock_clockrdlock(pthread_rwlock_t* lock, clockid_t clock,
                                             const timespec* time) noexcept {
  const entry in;
  if (!in) return TIDYPOOL_REAL(pthread_rwlock_clockrdlock)(lock, clock, time);
  return lock_as(in, shares, lock, deadline_at(clock, time));
}

TIDYPOOL_HOOK int pthread_rwlock_clockwrlock(pthread_rwlock_t* lock, clockid_t clock,
                                             const timespec* time) noexcept {
  const entry in;
  if (!in) return TIDYPOOL_REAL(pthread_rwlock_clockwrlock)(lock, clock, time);
  return lock_as(in, excludes, lock, deadline_at(clock, time));
}

TIDYPOOL_HOOK int pthread_rwlock_unlock(pthread_rwlock_t* lock) noexcept {
  const entry in;
  if (!in) return TIDYPOOL_REAL(pthread_rwlock_unlock)(lock);
  object& record = in->object_at(lock);
  in->reach({.what = &leaves, .on = &record});
  in->write(record);
  if (record.owner != nullptr) {
    record.owner = nullptr;
    sanitizer::release(lock);
  } else if (record.count > 0) {
    --record.count;
    sanitizer::release(readers_edge(lock));
  } else {
    in->fail("crash", "a shared mutex is unlocked that is not locked");
  }
  in->reach({.what = &goes_on});
  return 0;
}

}  // namespace tidypool::scheduler
