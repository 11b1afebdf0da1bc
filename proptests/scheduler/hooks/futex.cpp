// Futexes, and through them futures, latches, barriers, semaphores and atomic waits.

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdarg>

#include "proptests/scheduler/engine/engine.hpp"
#include "proptests/scheduler/engine/real.hpp"
#include "proptests/scheduler/hooks/time.hpp"

namespace tidypool::scheduler {
namespace {

constexpr action checks_word{.hides_accesses = true};
constexpr action awaits_word{.noun = "atomic", .waits = "waits on", .hides_accesses = true};
constexpr action is_woken{.does = "is woken from", .noun = "atomic"};

long failure(int error) {
  errno = error;
  return -1;
}

long futex_wait(const entry& in, const int* word, int expected, instant deadline) {
  object& record = in->object_at(word);
  in->reach({.what = &checks_word});
  in->write(record);
  if (__atomic_load_n(word, __ATOMIC_RELAXED) != expected) return failure(EAGAIN);
  const move how = in->reach(
      {.what = &awaits_word, .on = &record, .ready = not_by_itself, .deadline = deadline});
  return how == move::run ? 0 : failure(ETIMEDOUT);
}

long futex_wake(const entry& in, const int* word, int most) {
  object& record = in->object_at(word);
  const auto waits = [&](const thread* someone) {
    return someone->next.what == &awaits_word && someone->next.on == &record;
  };
  const long waiting = std::ranges::count_if(in->live(), waits);
  // libstdc++ also makes this call if another address with the same hash has a waiter. A step that
  // depended on addresses would not replay.
  if (waiting == 0) return 0;

  in->trace_step("notifies", awaits_word.noun, &record);
  in->write(record);
  if (most >= waiting) {
    for (thread* someone : in->live()) {
      if (waits(someone)) someone->next = {.what = &is_woken, .on = &record};
    }
  } else {
    for (int woken = 0; woken < most; ++woken) {
      in->pick_waiter(awaits_word, record)->next = {.what = &is_woken, .on = &record};
    }
  }
  in->reach({.what = &checks_word});
  return std::min<long>(most, waiting);
}

long futex(const entry& in, const int* word, int operation, int value, const timespec* time) {
  const clockid_t clock =
      (operation & FUTEX_CLOCK_REALTIME) != 0 ? CLOCK_REALTIME : CLOCK_MONOTONIC;
  switch (operation & FUTEX_CMD_MASK) {
    case FUTEX_WAIT:
      return futex_wait(in, word, value, deadline_after(time));
    case FUTEX_WAIT_BITSET:
      return futex_wait(in, word, value, deadline_at(clock, time));
    case FUTEX_WAKE:
      return futex_wake(in, word, value);
    case FUTEX_WAKE_BITSET:  // Waking more than the mask asks for is a spurious wake-up.
      return futex_wake(in, word, std::numeric_limits<int>::max());
    default:
      in->stop(ending::undecided, "futex operation " + std::to_string(operation & FUTEX_CMD_MASK) +
                                      " is not controlled by the scheduler");
  }
}

}  // namespace

// Like libc's, it reads six arguments however many there are.
TIDYPOOL_HOOK __attribute__((no_sanitize("address"))) long syscall(long number, ...) noexcept {
  std::va_list list;
  va_start(list, number);
  void* const first = va_arg(list, void*);
  const long second = va_arg(list, long);
  const long third = va_arg(list, long);
  void* const fourth = va_arg(list, void*);
  const long fifth = va_arg(list, long);
  const long sixth = va_arg(list, long);
  va_end(list);

  if (controlled != nullptr && number == SYS_gettid) return gettid();
  if (controlled != nullptr && number == SYS_sched_yield) return sched_yield();
  if (controlled != nullptr && number == SYS_futex) {
    return futex(entry(), static_cast<const int*>(first), static_cast<int>(second),
                 static_cast<int>(third), static_cast<const timespec*>(fourth));
  }
  return TIDYPOOL_REAL(syscall)(number, first, second, third, fourth, fifth, sixth);
}

}  // namespace tidypool::scheduler
