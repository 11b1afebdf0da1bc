// POSIX semaphores. The real one keeps the value, and is only ever tried, never waited on.

#include <semaphore.h>

#include <cerrno>

#include "proptests/scheduler/runtime/hooks/mutex.hpp"
#include "proptests/scheduler/runtime/kernel/cancellation.hpp"
#include "proptests/scheduler/runtime/real.hpp"

namespace tidypool::scheduler {
namespace {

constexpr action acquires{
    .code = op::acquire, .does = "acquires", .noun = "semaphore", .waits = "waits for"};
constexpr action tries{.code = op::acquire, .does = "tries", .noun = "semaphore"};
constexpr action releases{.code = op::release, .noun = "semaphore", .waits = "releases"};

struct for_a_unit final : waiting {
  bool is_over(const thread& waiter) const override { return waiter.next.on->count > 0; }
  std::uint8_t blocked_by(const thread&) const override { return is_empty; }
  bool is_interruptible() const override { return true; }
};
constexpr for_a_unit has_a_unit;

object& record_of(const entry& in, sem_t* semaphore) {
  object& record = in->objects.use(semaphore, primitive::semaphore);
  int value = 0;
  sem_getvalue(semaphore, &value);
  record.count = static_cast<unsigned>(value);
  return record;
}

int try_semaphore(const entry& in, sem_t* semaphore) {
  object& record = record_of(in, semaphore);
  if (TIDYPOOL_REAL(sem_trywait)(semaphore) != 0) {
    in->read(record);
    ++in.self().pace.reads_in_a_row;
    return -1;
  }
  in->write(record);
  in->acquire(semaphore);
  --record.count;
  return 0;
}

int acquire_semaphore(const entry& in, sem_t* semaphore, instant deadline) {
  object& record = record_of(in, semaphore);
  const intent step{.what = &acquires, .on = &record, .waits = &has_a_unit, .deadline = deadline};
  const wait_end end = wait_in_call(in, step, deadline == never);
  if (end == wait_end::ready) return try_semaphore(in, semaphore);
  errno = end == wait_end::interrupted ? EINTR : ETIMEDOUT;
  return -1;
}

}  // namespace

TIDYPOOL_HOOK int sem_wait(sem_t* semaphore) {
  const entry in;
  return in ? acquire_semaphore(in, semaphore, never) : TIDYPOOL_REAL(sem_wait)(semaphore);
}

TIDYPOOL_HOOK int sem_timedwait(sem_t* semaphore, const timespec* time) {
  const entry in;
  if (!in || !is_valid(time)) return TIDYPOOL_REAL(sem_timedwait)(semaphore, time);
  return acquire_semaphore(in, semaphore, deadline_at(CLOCK_REALTIME, time));
}

TIDYPOOL_HOOK int sem_clockwait(sem_t* semaphore, clockid_t clock, const timespec* time) {
  const entry in;
  if (!in || !is_valid(clock, time)) return TIDYPOOL_REAL(sem_clockwait)(semaphore, clock, time);
  return acquire_semaphore(in, semaphore, deadline_at(clock, time));
}

TIDYPOOL_HOOK int sem_trywait(sem_t* semaphore) noexcept {
  const entry in;
  if (!in) return TIDYPOOL_REAL(sem_trywait)(semaphore);
  in->reach({.what = &tries, .on = &record_of(in, semaphore)});
  return try_semaphore(in, semaphore);
}

TIDYPOOL_HOOK int sem_post(sem_t* semaphore) noexcept {
  const entry in;
  if (!in) return TIDYPOOL_REAL(sem_post)(semaphore);
  object& record = record_of(in, semaphore);
  in->reach({.what = &releases, .on = &record});
  if (TIDYPOOL_REAL(sem_post)(semaphore) != 0) return -1;
  in->trace.step(releases.waits, releases.noun, &record, line_kind::notification);
  in->write(record);
  in->release(semaphore);
  ++record.count;
  in->reach({.what = &goes_on});
  return 0;
}

TIDYPOOL_WEAK_HOOK int sem_destroy(sem_t* semaphore) noexcept {
  if (const entry in; in) destroy(in, semaphore, primitive::semaphore);
  return TIDYPOOL_REAL(sem_destroy)(semaphore);
}

}  // namespace tidypool::scheduler
