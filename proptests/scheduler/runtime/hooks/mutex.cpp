// Mutexes of every kind, and spin locks. The real lock is never taken.

#include "proptests/scheduler/runtime/hooks/mutex.hpp"

#include <cerrno>

#include "proptests/scheduler/runtime/real.hpp"

namespace tidypool::scheduler {
namespace {

constexpr action locks{.code = op::lock, .does = "locks", .noun = "mutex", .waits = "waits for"};
constexpr action tries_lock{.noun = "mutex", .waits = "tries", .tries = true};
constexpr action tries_again{.noun = "mutex", .waits = "tries", .tries = true, .retries = true};
constexpr action unlocks{.code = op::unlock, .does = "unlocks", .noun = "mutex"};

// As glibc keeps them.
int kind_of(const pthread_mutex_t* mutex) { return mutex->__data.__kind & 3; }
bool is_robust(const pthread_mutex_t* mutex) { return (mutex->__data.__kind & 16) != 0; }

constexpr int destroyed_kind = -1;

bool admits(const object& lock, const thread& someone) {
  if (lock.owner == nullptr) return true;
  const auto* const mutex = static_cast<const pthread_mutex_t*>(lock.address);
  if (lock.owner == &someone) return kind_of(mutex) == PTHREAD_MUTEX_RECURSIVE;
  return is_robust(mutex) && lock.owner->has_ended();
}

struct until_admitted final : waiting {
  bool is_over(const thread& waiter) const override { return admits(*waiter.next.on, waiter); }
  std::uint8_t blocked_by(const thread&) const override { return is_owned; }
};
constexpr until_admitted is_admitted;

/// std::mutex is made and destroyed without a call, so a mark in a field that glibc ignores while
/// the mutex is free tells a new one from an earlier one at the same address.
object& record_of(const entry& in, pthread_mutex_t* mutex) {
  object& record = in->objects.use(mutex, primitive::mutex);
  if (mutex->__data.__kind == destroyed_kind) fail_as_destroyed(in, "mutex", record);
  if (std::exchange(mutex->__data.__count, 1U) == 0) in->objects.renew(record, primitive::mutex);
  return record;
}

object& record_of(const entry& in, pthread_spinlock_t* spin) {
  return in->objects.use(const_cast<const int*>(spin), primitive::mutex);
}

void give_back(const entry& in, object& lock) {
  if (lock.owner == nullptr) in->fail("crash", "a mutex is unlocked that is not locked");
  require_owner(in, "mutex", lock);
  in->release(lock.address);
  in->write(lock);
  if (--lock.count > 0) return;
  lock.owner = nullptr;
  in->objects.let_go(lock);
}

int try_to_take(const entry& in, object& lock, bool (*ready)(const object&, const thread&)) {
  const bool is_retry = std::exchange(in.self().last_failed_try, nullptr) == &lock;
  in->reach({.what = is_retry ? &tries_again : &tries_lock, .on = &lock});
  if (ready(lock, in.self())) {
    in->trace.step(locks.does, locks.noun, &lock);
    return take_mutex(in, lock);
  }
  in->trace.step("fails to lock", locks.noun, &lock);
  in->read(lock);
  ++in.self().pace.reads_in_a_row;
  in.self().last_failed_try = &lock;
  return EBUSY;
}

int lock_mutex(const entry& in, pthread_mutex_t* mutex, clockid_t clock, const timespec* time) {
  intent step = intent_to_lock(in, mutex);
  if (step.on->owner == &in.self() && kind_of(mutex) == PTHREAD_MUTEX_ERRORCHECK) return EDEADLK;
  // glibc looks at the time only if it has to wait.
  if (time != nullptr) step.deadline = is_valid(time) ? deadline_at(clock, time) : 0;
  if (in->reach(step) != wait_end::ready) return is_valid(time) ? ETIMEDOUT : EINVAL;
  return take_mutex(in, *step.on);
}

}  // namespace

intent intent_to_lock(const entry& in, pthread_mutex_t* mutex) {
  object& lock = record_of(in, mutex);
  const bool is_plain = kind_of(mutex) != PTHREAD_MUTEX_RECURSIVE && !is_robust(mutex);
  if (is_plain) return {.what = &locks, .on = &lock, .waits = &is_free};
  return {.what = &locks, .on = &lock, .waits = &is_admitted};
}

// A robust mutex is ruined from its owner's death until it is made consistent.
int take_mutex(const entry& in, object& lock) {
  in->write(lock);
  in->acquire(lock.address);
  thread* const before = lock.owner;
  if (before == nullptr && lock.ruined) return ENOTRECOVERABLE;
  if (before == nullptr) in->objects.hold(lock);
  lock.owner = &in.self();
  if (before == nullptr || before == lock.owner) return ++lock.count, 0;
  in->acquire(&before->life);
  lock.count = 1;
  lock.ruined = true;
  return EOWNERDEAD;
}

int release_mutex(const entry& in, pthread_mutex_t* mutex) {
  object& lock = record_of(in, mutex);
  const int kind = kind_of(mutex);
  const bool checked = kind == PTHREAD_MUTEX_RECURSIVE || kind == PTHREAD_MUTEX_ERRORCHECK;
  if ((checked || is_robust(mutex)) && lock.owner != &in.self()) return EPERM;
  give_back(in, lock);
  return 0;
}

bool destroy(const entry& in, const void* address, primitive kind) {
  object& record = in->objects.use(address, kind);
  in->write(record);
  if (!in->objects.check_unused(address, 1, object_table::fate::destroyed)) return false;
  sanitizer::show_write(address, 1);
  record.is = primitive::none;
  return true;
}

void fail_as_destroyed(const entry& in, std::string_view noun, const object& record) {
  const std::string verb = mention(in.self().number) + " uses";
  in->fail("crash", in->trace.describe(verb, noun, &record) + " after its destruction");
}

void require_owner(const entry& in, std::string_view noun, const object& lock) {
  if (lock.owner == &in.self()) return;
  const std::string verb = mention(in.self().number) + " unlocks";
  const std::string holder = lock.owner != nullptr ? mention(lock.owner->number) : "another reader";
  in->fail("crash", in->trace.describe(verb, noun, &lock) + ", which " + holder + " holds");
}

TIDYPOOL_HOOK int pthread_mutex_lock(pthread_mutex_t* mutex) noexcept {
  const entry in;
  if (!in) return TIDYPOOL_REAL(pthread_mutex_lock)(mutex);
  return lock_mutex(in, mutex, CLOCK_REALTIME, nullptr);
}

TIDYPOOL_HOOK int pthread_mutex_timedlock(pthread_mutex_t* mutex, const timespec* time) noexcept {
  const entry in;
  if (!in) return TIDYPOOL_REAL(pthread_mutex_timedlock)(mutex, time);
  return lock_mutex(in, mutex, CLOCK_REALTIME, time);
}

TIDYPOOL_HOOK int pthread_mutex_clocklock(pthread_mutex_t* mutex, clockid_t clock,
                                          const timespec* time) noexcept {
  const entry in;
  if (!in) return TIDYPOOL_REAL(pthread_mutex_clocklock)(mutex, clock, time);
  return is_valid(clock, nullptr) ? lock_mutex(in, mutex, clock, time) : EINVAL;
}

TIDYPOOL_HOOK int pthread_mutex_trylock(pthread_mutex_t* mutex) noexcept {
  const entry in;
  if (!in) return TIDYPOOL_REAL(pthread_mutex_trylock)(mutex);
  return try_to_take(in, record_of(in, mutex), admits);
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

TIDYPOOL_WEAK_HOOK int pthread_mutex_consistent(pthread_mutex_t* mutex) noexcept {
  const entry in;
  if (!in) return TIDYPOOL_REAL(pthread_mutex_consistent)(mutex);
  object& lock = record_of(in, mutex);
  return lock.owner != nullptr && std::exchange(lock.ruined, false) ? 0 : EINVAL;
}

TIDYPOOL_WEAK_HOOK int pthread_mutex_destroy(pthread_mutex_t* mutex) noexcept {
  const entry in;
  if (!in) return TIDYPOOL_REAL(pthread_mutex_destroy)(mutex);
  if (mutex->__data.__kind == destroyed_kind) return 0;  // As glibc does.
  object& lock = record_of(in, mutex);
  if (is_robust(mutex) && lock.owner != nullptr && lock.owner->has_ended())
    in->objects.let_go(lock);
  if (!destroy(in, mutex, primitive::mutex)) return EBUSY;
  mutex->__data.__kind = destroyed_kind;
  return 0;
}

TIDYPOOL_WEAK_HOOK int pthread_spin_init(pthread_spinlock_t* spin, int shared) noexcept {
  if (const entry in; in) in->objects.renew(record_of(in, spin), primitive::mutex);
  return TIDYPOOL_REAL(pthread_spin_init)(spin, shared);
}

TIDYPOOL_WEAK_HOOK int pthread_spin_destroy(pthread_spinlock_t* spin) noexcept {
  if (const entry in; in) destroy(in, const_cast<const int*>(spin), primitive::mutex);
  return TIDYPOOL_REAL(pthread_spin_destroy)(spin);
}

TIDYPOOL_HOOK int pthread_spin_lock(pthread_spinlock_t* spin) noexcept {
  const entry in;
  if (!in) return TIDYPOOL_REAL(pthread_spin_lock)(spin);
  object& lock = record_of(in, spin);
  in->reach({.what = &locks, .on = &lock, .waits = &is_free});
  return take_mutex(in, lock);
}

TIDYPOOL_HOOK int pthread_spin_trylock(pthread_spinlock_t* spin) noexcept {
  const entry in;
  if (!in) return TIDYPOOL_REAL(pthread_spin_trylock)(spin);
  return try_to_take(in, record_of(in, spin),
                     [](const object& lock, const thread&) { return lock.owner == nullptr; });
}

TIDYPOOL_HOOK int pthread_spin_unlock(pthread_spinlock_t* spin) noexcept {
  const entry in;
  if (!in) return TIDYPOOL_REAL(pthread_spin_unlock)(spin);
  object& lock = record_of(in, spin);
  in->reach({.what = &unlocks, .on = &lock});
  give_back(in, lock);
  in->reach({.what = &goes_on});
  return 0;
}

}  // namespace tidypool::scheduler
