// Read-write locks. As in glibc, a waiting writer holds new readers back only if the lock asks.

#include <algorithm>
#include <cerrno>

#include "proptests/scheduler/runtime/hooks/mutex.hpp"
#include "proptests/scheduler/runtime/real.hpp"

namespace tidypool::scheduler {
namespace {

constexpr action shares{
    .code = op::share, .does = "shares", .noun = "shared mutex", .waits = "waits to share"};
constexpr action excludes{
    .code = op::lock, .does = "locks", .noun = "shared mutex", .waits = "waits for"};
constexpr action leaves{.code = op::unlock, .does = "unlocks", .noun = "shared mutex"};

bool prefers_writers(const object& lock) {
  const unsigned kind = static_cast<const pthread_rwlock_t*>(lock.address)->__data.__flags;
  return kind == PTHREAD_RWLOCK_PREFER_WRITER_NONRECURSIVE_NP;
}

bool admits(const object& lock, const action& how) {
  if (lock.owner != nullptr) return false;
  if (&how == &excludes) return lock.count == 0;
  const auto waits_to_write = [&](const thread* someone) {
    return someone->next.what == &excludes && someone->next.on == &lock;
  };
  return !prefers_writers(lock) || std::ranges::none_of(engine::active->live(), waits_to_write);
}

struct for_entry final : waiting {
  bool is_over(const thread& waiter) const override {
    return admits(*waiter.next.on, *waiter.next.what);
  }
  std::uint8_t blocked_by(const thread& waiter) const override {
    if (prefers_writers(*waiter.next.on)) return 0;
    return waiter.next.what == &excludes ? is_owned | is_counted : is_owned;
  }
};
constexpr for_entry may_enter;

constexpr unsigned destroyed_mark = 0x5d5d;

/// A mark in the padding tells a new lock from an earlier one at the same address.
object& record_of(const entry& in, pthread_rwlock_t* lock) {
  object& record = in->objects.use(lock, primitive::shared_mutex);
  if (lock->__data.__pad3 == destroyed_mark) fail_as_destroyed(in, shares.noun, record);
  if (std::exchange(lock->__data.__pad3, 1U) == 0)
    in->objects.renew(record, primitive::shared_mutex);
  return record;
}

/// Readers are ordered before the next writer, but not before each other.
const void* readers_edge(const object& lock) { return static_cast<const char*>(lock.address) + 4; }

int enter_as(const entry& in, const action& how, object& lock) {
  in->write(lock);
  in->acquire(lock.address);
  if (lock.count == 0) in->objects.hold(lock);
  if (&how == &shares) {
    ++lock.count;
    in.self().shared_locks.push_back(&lock);
  } else {
    lock.owner = &in.self();
    in->acquire(readers_edge(lock));
  }
  return 0;
}

int lock_as(const entry& in, const action& how, pthread_rwlock_t* lock,
            clockid_t clock = CLOCK_REALTIME, const timespec* time = nullptr) {
  if (!is_valid(clock, time)) return EINVAL;
  object& record = record_of(in, lock);
  if (record.owner == &in.self()) return EDEADLK;
  if (&how == &excludes && prefers_writers(record)) {  // Readers may come before it has asked.
    in->reach({.what = &goes_on, .on = &record});
    in->write(record);
  }
  const wait_end end = in->reach(
      {.what = &how, .on = &record, .waits = &may_enter, .deadline = deadline_at(clock, time)});
  if (end == wait_end::ready) return enter_as(in, how, record);
  if (prefers_writers(record)) in->write(record);
  return ETIMEDOUT;
}

int try_as(const entry& in, const action& how, pthread_rwlock_t* lock) {
  object& record = record_of(in, lock);
  in->reach({.what = &goes_on, .on = &record});
  const bool admitted = admits(record, how);
  in->trace.step(admitted ? how.does : "fails to lock", how.noun, &record);
  if (admitted) return enter_as(in, how, record);
  in->read(record);
  ++in.self().pace.reads_in_a_row;
  return EBUSY;
}

}  // namespace

TIDYPOOL_HOOK int pthread_rwlock_rdlock(pthread_rwlock_t* lock) noexcept {
  const entry in;
  return in ? lock_as(in, shares, lock) : TIDYPOOL_REAL(pthread_rwlock_rdlock)(lock);
}

TIDYPOOL_HOOK int pthread_rwlock_wrlock(pthread_rwlock_t* lock) noexcept {
  const entry in;
  return in ? lock_as(in, excludes, lock) : TIDYPOOL_REAL(pthread_rwlock_wrlock)(lock);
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
  return lock_as(in, shares, lock, CLOCK_REALTIME, time);
}

TIDYPOOL_HOOK int pthread_rwlock_timedwrlock(pthread_rwlock_t* lock,
                                             const timespec* time) noexcept {
  const entry in;
  if (!in) return TIDYPOOL_REAL(pthread_rwlock_timedwrlock)(lock, time);
  return lock_as(in, excludes, lock, CLOCK_REALTIME, time);
}

TIDYPOOL_HOOK int pthread_rwlock_clockrdlock(pthread_rwlock_t* lock, clockid_t clock,
                                             const timespec* time) noexcept {
  const entry in;
  if (!in) return TIDYPOOL_REAL(pthread_rwlock_clockrdlock)(lock, clock, time);
  return lock_as(in, shares, lock, clock, time);
}

TIDYPOOL_HOOK int pthread_rwlock_clockwrlock(pthread_rwlock_t* lock, clockid_t clock,
                                             const timespec* time) noexcept {
  const entry in;
  if (!in) return TIDYPOOL_REAL(pthread_rwlock_clockwrlock)(lock, clock, time);
  return lock_as(in, excludes, lock, clock, time);
}

TIDYPOOL_HOOK int pthread_rwlock_unlock(pthread_rwlock_t* lock) noexcept {
  const entry in;
  if (!in) return TIDYPOOL_REAL(pthread_rwlock_unlock)(lock);
  object& record = record_of(in, lock);
  in->reach({.what = &leaves, .on = &record});
  in->write(record);
  std::vector<const object*>& shared = in.self().shared_locks;
  const auto own_share = std::ranges::find(shared, &record);
  if (own_share == shared.end() && (record.owner != nullptr || record.count > 0)) {
    require_owner(in, leaves.noun, record);
  }
  if (record.owner != nullptr) {
    record.owner = nullptr;
    in->release(lock);
  } else if (record.count > 0) {
    --record.count;
    shared.erase(own_share);
    in->release(readers_edge(record));
  } else {
    in->fail("crash", "a shared mutex is unlocked that is not locked");
  }
  if (record.count == 0) in->objects.let_go(record);
  in->reach({.what = &goes_on});
  return 0;
}

TIDYPOOL_WEAK_HOOK int pthread_rwlock_destroy(pthread_rwlock_t* lock) noexcept {
  if (const entry in; in && lock->__data.__pad3 != destroyed_mark) {
    const bool ends = destroy(in, record_of(in, lock).address, primitive::shared_mutex);
    if (ends) lock->__data.__pad3 = destroyed_mark;
  }
  return TIDYPOOL_REAL(pthread_rwlock_destroy)(lock);
}

}  // namespace tidypool::scheduler
