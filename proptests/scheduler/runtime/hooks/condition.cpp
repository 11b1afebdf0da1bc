// Condition variables.

#include <algorithm>
#include <cerrno>

#include "proptests/scheduler/runtime/hooks/mutex.hpp"
#include "proptests/scheduler/runtime/kernel/cancellation.hpp"
#include "proptests/scheduler/runtime/real.hpp"

namespace tidypool::scheduler {
namespace {

constexpr action awaits_notice{.code = op::wait, .noun = "condition", .waits = "waits on"};
constexpr action begins_waiting{.noun = "condition", .waits = "waits on"};
constexpr action notifies_one{.code = op::notify, .noun = "condition", .waits = "notifies"};
constexpr action notifies_all{
    .code = op::notify_all, .noun = "condition", .waits = "notifies all of"};

/// Left in the last byte of a destroyed condition variable. Making a new one there clears it.
constexpr char tombstone = 0x5d;

char& last_byte(pthread_cond_t* condition) { return condition->__size[sizeof *condition - 1]; }

object& living(const entry& in, pthread_cond_t* condition) {
  object& record = in->objects.use(condition, primitive::condition);
  if (last_byte(condition) == tombstone) {
    in->fail("crash", "a condition variable is used after its destruction");
  }
  return record;
}

/// Where glibc keeps the clock depends on its version, so this compares with a new one.
clockid_t clock_of(const pthread_cond_t* condition) {
  pthread_condattr_t monotonic;
  pthread_condattr_init(&monotonic);
  pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
  pthread_cond_t sample{};
  pthread_cond_init(&sample, &monotonic);
  const auto has_its_bits = [](char wanted, char found) { return (found & wanted) == wanted; };
  const bool same = std::ranges::equal(sample.__size, condition->__size, has_its_bits);
  return same ? CLOCK_MONOTONIC : CLOCK_REALTIME;
}

struct for_notice final : waiting {
  explicit for_notice(const intent& next) : relock(next) {}
  bool wakes_spuriously() const override { return true; }
  bool is_interruptible() const override { return true; }

  intent relock;
};

bool is_waited_on(const entry& in, const object& condition) {
  return std::ranges::any_of(in->live(), [&](const thread* someone) {
    return someone->waiting_as<for_notice>(condition) != nullptr;
  });
}

/// A waiter that is notified goes straight on to wait for its mutex.
void wake(const entry& in, thread& waiter) {
  in->resume(waiter, waiter.waiting_as<for_notice>()->relock);
}

int wait_on(const entry& in, pthread_cond_t* condition, pthread_mutex_t* mutex, instant deadline) {
  // Here the waiter has seen its predicate false and is not yet waiting: the classic lost wake-up.
  in->reach({.what = &begins_waiting, .on = &in->objects.use(condition, primitive::condition)});
  object& record = living(in, condition);
  test_cancellation(in);
  if (const int error = release_mutex(in, mutex); error != 0) return error;
  in->write(record);
  const for_notice notice(intent_to_lock(in, mutex));
  const intent step{.what = &awaits_notice, .on = &record, .waits = &notice, .deadline = deadline};
  const unsigned round = record.round;
  wait_end how = in->reach(step);
  while (how == wait_end::interrupted && record.round == round &&
         !in.self().cancellation.is_due()) {
    in->write(record);
    how = in->reach(step);
  }
  if (how != wait_end::ready) {
    in->write(record);
    in->objects.use(mutex, primitive::mutex);
    in->reach(notice.relock);
  }
  const int error = take_mutex(in, *notice.relock.on);
  if (how != wait_end::ready) test_cancellation(in);
  return error == 0 && how == wait_end::timed_out ? ETIMEDOUT : error;
}

object& begin_notifying(const entry& in, const action& how, pthread_cond_t* condition) {
  in->reach({.what = &how, .on = &in->objects.use(condition, primitive::condition)});
  object& record = living(in, condition);
  in->write(record);
  ++record.round;
  if (in->trace.is_on()) {
    const line_kind kind = is_waited_on(in, record) ? line_kind::notification : line_kind::unheard;
    in->trace.step(how.waits, how.noun, &record, kind);
  }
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
  if (!is_valid(time)) return EINVAL;
  return wait_on(in, condition, mutex, deadline_at(clock_of(condition), time));
}

TIDYPOOL_HOOK int pthread_cond_clockwait(pthread_cond_t* condition, pthread_mutex_t* mutex,
                                         clockid_t clock, const timespec* time) {
  const entry in;
  if (!in) return TIDYPOOL_REAL(pthread_cond_clockwait)(condition, mutex, clock, time);
  if (!is_valid(clock, time)) return EINVAL;
  return wait_on(in, condition, mutex, deadline_at(clock, time));
}

TIDYPOOL_HOOK int pthread_cond_signal(pthread_cond_t* condition) noexcept {
  const entry in;
  if (!in) return TIDYPOOL_REAL(pthread_cond_signal)(condition);
  const object& record = begin_notifying(in, notifies_one, condition);
  const auto waits = [&](const thread& someone) {
    return someone.waiting_as<for_notice>(record) != nullptr;
  };
  if (thread* waiter = in->pick_waiter(waits)) wake(in, *waiter);
  return 0;
}

TIDYPOOL_HOOK int pthread_cond_broadcast(pthread_cond_t* condition) noexcept {
  const entry in;
  if (!in) return TIDYPOOL_REAL(pthread_cond_broadcast)(condition);
  const object& record = begin_notifying(in, notifies_all, condition);
  for (thread* someone : in->live()) {
    if (someone->waiting_as<for_notice>(record) != nullptr) wake(in, *someone);
  }
  return 0;
}

TIDYPOOL_HOOK int pthread_cond_destroy(pthread_cond_t* condition) noexcept {
  const entry in;
  if (!in) return TIDYPOOL_REAL(pthread_cond_destroy)(condition);
  object& record = in->objects.use(condition, primitive::condition);
  if (is_waited_on(in, record))
    in->objects.check_unused(condition, 1, object_table::fate::destroyed);
  in->write(record);
  in->trace.forget(condition, 1);
  sanitizer::show_write(condition, 1);
  last_byte(condition) = tombstone;
  return 0;
}

}  // namespace tidypool::scheduler
