// Mutexes of every kind, and spin locks. The real lock is never taken.

#include "proptests/scheduler/hooks/mutex.hpp"

#include <cerrno>

#include "proptests/scheduler/engine/real.hpp"
#include "proptests/scheduler/hooks/time.hpp"

namespace tidypool::scheduler {
namespace {

constexpr action locks{.does = "locks", .noun = "mutex", .waits = "waits for"};
constexpr action unlocks{.does = "unlocks", .noun = "mutex"};

bool is_free(const thread& someone) { return someone.next.on->owner == nullptr; }

int kind_of(const pthread_mutex_t* mutex) { return mutex->__data.__kind & 3; }

/// std::mutex is made and destroyed without a call, so a mark in a field that glibc ignores while
/// the mutex is free tells a new one from an earlier one at the same address.
object& record_of(const entry& in, pthread_mutex_t* mutex) {
  object& record = in->object_at(mutex);
  if (std::exchange(mutex->__data.__count, 1U) == 0) record = {};
  return record;
}

void take(const entry& in, object& lock, const void* address) {
  in->write(lock);
  lock.owner = &in.self();
  ++lock.count;
  sanitizer::acquire(address);
}

void let_go(const entry& in, object& lock, const void* address) {
  if (lock.owner == nullptr) in->fail("crash", "a mutex is unlocked that is not locked");
  sanitizer::release(address);
  in->write(lock);
  if (--lock.count == 0) lock.owner = nullptr;
}

int try_to_take(const entry& in, object& lock, const void* address, bool recursive) {
  in->reach({.what = &goes_on});
  if (lock.owner == nullptr || (recursive && lock.owner == &in.self())) {
    in->trace_step(locks.does, locks.noun, &lock);
    take(in, lock, address);
    return 0;
  }
  in->trace_step("fails to lock", locks.noun, &lock);
  in->read(lock);
  ++in.self().reads_in_a_row;
  return EBUSY;
}

int lock_mutex(const entry& in, pthread_mutex_t* mutex, instant deadline) {
  intent step = intent_to_lock(in, mutex);
  step.deadline = deadline;
  if (step.on->owner == &in.self() && kind_of(mutex) == PTHREAD_MUTEX_ERRORCHECK) return EDEADLK;
  if (in->reach(step) != move::run) return ETIMEDOUT;
  take_mutex(in, mutex);
  return 0;
}

const void* address_of(const pthread_spinlock_t* lock) { return const_cast<const int*>(lock); }

}  // namespace

intent intent_to_lock(const entry& in, pthread_mutex_t* mutex) {
  object& lock = record_of(in, mutex);
  const auto is_free_or_mine = [](const thread& someone) {
    return is_free(someone) || someone.next.on->owner == &someone;
  };
  const bool recursive = kind_of(mutex) == PTHREAD_MUTEX_RECURSIVE;
  return {.what = &locks, .on = &lock, .ready = recursive ? +is_free_or_mine : is_free};
}

void take_mutex(const entry& in, pthread_mutex_t* mutex) { take(in, in->object_at(mutex), mutex); }

int release_mutex(const entry& in, pthread_mutex_t* mutex) {
  object& lock = record_of(in, mutex);
  const int kind = kind_of(mutex);
  const bool checked = kind == PTHREAD_MUTEX_RECURSIVE || kind == PTHREAD_MUTEX_ERRORCHECK;
  if (checked && lock.owner != &in.self()) return EPERM;
  let_go(in, lock, mutex);
  return 0;
}

TIDYPOOL_HOOK int pthread_mutex_lock(pthread_mutex_t* mutex) noexcept {
  const entry in;
  return in ? lock_mutex(in, mutex, never) : TIDYPOOL_REAL(pthread_mutex_lock)(mutex);
}

TIDYPOOL_HOOK int pthread_mutex_timedlock(pthread_mutex_t* mutex, const timespec* time) noexcept {
  const entry in;
  if (!in) return TIDYPOOL_REAL(pthread_mutex_timedlock)(mutex, time);
  return lock_mutex(in, mutex, deadline_at(CLOCK_REALTIME, time));
}

TIDYPOOL_HOOK int pthread_mutex_clocklock(pthread_mutex_t* mutex, clockid_t clock,
                                          const timespec* time) noexcept {
  const entry in;
  if (!in) return TIDYPOOL_REAL(pthread_mutex_clocklock)(mutex, clock, time);
  return lock_mutex(in, mutex, deadline_at(clock, time));
}

TIDYPOOL_HOOK int pthread_mutex_trylock(pthread_mutex_t* mutex) noexcept {
  const entry in;
  if (!in) return TIDYPOOL_REAL(pthread_mutex_trylock)(mutex);
  return try_to_take(in, record_of(in, mutex), mutex, kind_of(mutex) == PTHREAD_MUTEX_RECURSIVE);
}

// The point before lets another thread find the mutex held. The point after parts the critical
// section from whatever follows it.
TIDYPOOL_HOOK int pthread_mutex_unlock(pthread_mutex_t* mutex) noexcept {
  const entry in;
  if (!in) return TIDYPOOL_REAL(pthread_mutex_unlock)(mutex);
  in->reach({.what = &unlocks, .on = &record_of(in, mutex)});
  const int error = release_mutex(in, mutex);
  in->reach({.what = &goes_on});
  return error;
}

TIDYPOOL_HOOK int pthread_spin_lock(pthread_spinlock_t* spin) noexcept {
  const entry in;
  if (!in) return TIDYPOOL_REAL(pthread_spin_lock)(spin);
  object& lock = in->object_at(address_of(spin));
  in->reach({.what = &locks, .on = &lock, .ready = is_free});
  take(in, lock, address_of(spin));
  return 0;
}

TIDYPOOL_HOOK int pthread_spin_trylock(pthread_spinlock_t* spin) noexcept {
  const entry in;
  if (!in) return TIDYPOOL_REAL(pthread_spin_trylock)(spin);
  return try_to_take(in, in->object_at(address_of(spin)), address_of(spin), false);
}

TIDYPOOL_HOOK int pthread_spin_unlock(pthread_spinlock_t* spin) noexcept {
  const entry in;
  if (!in) return TIDYPOOL_REAL(pthread_spin_unlock)(spin);
  object& lock = in->object_at(address_of(spin));
  in->reach({.what = &unlocks, .on = &lock});
  let_go(in, lock, address_of(spin));
  in->reach({.what = &goes_on});
  return 0;
}

}  // namespace tidypool::scheduler
