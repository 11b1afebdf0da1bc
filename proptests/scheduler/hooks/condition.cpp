// Condition variables.

#include <algorithm>
#include <cerrno>

#include "proptests/scheduler/engine/real.hpp"
#include "proptests/scheduler/hooks/mutex.hpp"
#include "proptests/scheduler/hooks/time.hpp"

namespace tidypool::scheduler {
namespace {

constexpr action awaits_notice{.noun = "condition", .waits = "waits on", .wakes_spuriously = true};
constexpr action notifies_one{.does = "notifies", .noun = "condition"};
constexpr action notifies_all{.does = "notifies all of", .noun = "condition"};
constexpr action destroys{.noun = "condition", .waits = "waits to destroy"};

/// Left in a destroyed condition variable, past the bytes that `free` overwrites. Making a new one
/// there clears it.
constexpr unsigned tombstone = 0xdeadc0de;

object& living(const entry& in, const pthread_cond_t* condition) {
  if (condition->__data.__g1_orig_size == tombstone) {
    in->fail("crash", "a condition variable is used after its destruction");
  }
  return in->object_at(condition);
}

bool is_waiting_on(const thread& someone, const object* condition) {
  return someone.next.what == &awaits_notice && someone.next.on == condition;
}

bool has_no_waiters(const thread& destroyer) {
  return std::ranges::none_of(engine::active->live(), [&](const thread* someone) {
    return is_waiting_on(*someone, destroyer.next.on);
  });
}

/// A waiter that is notified goes straight on to wait for its mutex.
void wake(thread& waiter) { waiter.next = *static_cast<const intent*>(waiter.next.detail); }

int wait_on(const entry& in, pthread_cond_t* condition, pthread_mutex_t* mutex, instant deadline) {
  // Here the waiter has seen its predicate false and is not yet waiting: the classic lost wake-up.
  in->reach({.what = &goes_on});
  object& record = living(in, condition);
  if (const int error = release_mutex(in, mutex); error != 0) return error;
  in->write(record);
  const intent relock = intent_to_lock(in, mutex);
  const move how = in->reach({.what = &awaits_notice,
                              .on = &record,
                              .ready = not_by_itself,
                              .deadline = deadline,
                              .detail = &relock});
  if (how != move::run) {
    in->write(record);
    in->reach(relock);
  }
  take_mutex(in, mutex);
  return how == move::expire ? ETIMEDOUT : 0;
}

object& begin_notifying(const entry& in, const action& how, pthread_cond_t* condition) {
  in->reach({.what = &how, .on = &in->object_at(condition)});
  object& record = living(in, condition);
  in->write(record);
  return record;
}

}  // namespace

TIDYPOOL_HOOK int pthread_cond_wait(pthread_cond_t* condition, pthread_mutex_t* mutex) {
  const entry in;
  if (!in) return TIDYPOOL_REAL(pthread_cond_wait)(condition, mutex);
  return wait_on(in, condition, mutex, never);
}

TIDYPOOL_HOOK int pthread_cond_timedwait(pthread_cond_t* condition, pthread_mutex_t* mutex,
                                         const timespec* time) {
  const entry in;
  if (!in) return TIDYPOOL_REAL(pthread_cond_timedwait)(condition, mutex, time);
  const bool monotonic = (condition->__data.__wrefs & 2) != 0;  // Where glibc keeps the attribute.
  const clockid_t clock = monotonic ? CLOCK_MONOTONIC : CLOCK_REALTIME;
  return wait_on(in, condition, mutex, deadline_at(clock, time));
}

TIDYPOOL_HOOK int pthread_cond_clockwait(pthread_cond_t* condition, pthread_mutex_t* mutex,
                                         clockid_t clock, const timespec* time) {
  const entry in;
  if (!in) return TIDYPOOL_REAL(pthread_cond_clockwait)(condition, mutex, clock, time);
  return wait_on(in, condition, mutex, deadline_at(clock, time));
}

TIDYPOOL_HOOK int pthread_cond_signal(pthread_cond_t* condition) noexcept {
  const entry in;
  if (!in) return TIDYPOOL_REAL(pthread_cond_signal)(condition);
  const object& record = begin_notifying(in, notifies_one, condition);
  if (thread* waiter = in->pick_waiter(awaits_notice, record)) wake(*waiter);
  return 0;
}

TIDYPOOL_HOOK int pthread_cond_broadcast(pthread_cond_t* condition) noexcept {
  const entry in;
  if (!in) return TIDYPOOL_REAL(pthread_cond_broadcast)(condition);
  const object& record = begin_notifying(in, notifies_all, condition);
  for (thread* someone : in->live()) {
    if (is_waiting_on(*someone, &record)) wake(*someone);
  }
  return 0;
}

TIDYPOOL_HOOK int pthread_cond_destroy(pthread_cond_t* condition) noexcept {
  const entry in;
  if (!in) return TIDYPOOL_REAL(pthread_cond_destroy)(condition);
  object& record = in->object_at(condition);
  const auto waits = [&](const thread* someone) { return is_waiting_on(*someone, &record); };
  if (std::ranges::any_of(in->live(), waits)) {  // As in glibc.
    in->reach({.what = &destroys, .on = &record, .ready = has_no_waiters});
  }
  in->write(record);
  record.number = 0;
  condition->__data.__g1_orig_size = tombstone;
  return 0;
}

}  // namespace tidypool::scheduler
