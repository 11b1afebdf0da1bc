// Futexes, and through them futures, latches, barriers, semaphores and atomic waits.

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdarg>

#include "proptests/scheduler/runtime/hooks/randomness.hpp"
#include "proptests/scheduler/runtime/library_faults.hpp"
#include "proptests/scheduler/runtime/real.hpp"

namespace tidypool::scheduler {
namespace {

constexpr action checks_word{.code = op::futex, .hides_accesses = true};
constexpr action begins_awaiting_word{
    .code = op::futex, .noun = "atomic", .waits = "waits on", .hides_accesses = true};
constexpr action awaits_word{
    .code = op::wait, .noun = "atomic", .waits = "waits on", .hides_accesses = true};
constexpr action is_woken{.code = op::futex, .does = "is woken from", .noun = "atomic"};

struct for_wake_up final : waiting {
  explicit for_wake_up(unsigned bits) : mask(bits) {}
  bool is_interruptible() const override { return true; }

  unsigned mask;
};

long failure(int error) {
  errno = error;
  return -1;
}

void pass_barrier(const entry& in) {
  if (in->known_memory() != nullptr) in->memory().barrier();
}

long futex_wait(const entry& in, const int* word, int expected, instant deadline, unsigned mask,
                bool has_safety_net = false) {
  object& record = in->objects.at(word);
  in->reach({.what = &begins_awaiting_word, .on = &record});
  in->write(record);
  const bool is_misled = in.self().accesses.recent_loads.mislead(word, expected, has_safety_net);
  pass_barrier(in);
  if (is_misled || __atomic_load_n(word, __ATOMIC_RELAXED) != expected) return failure(EAGAIN);
  const for_wake_up wake_up(mask);
  const wait_end how =
      in->reach({.what = &awaits_word, .on = &record, .waits = &wake_up, .deadline = deadline});
  pass_barrier(in);
  if (how == wait_end::ready) return 0;
  return failure(how == wait_end::interrupted ? EINTR : ETIMEDOUT);
}

long futex_wake(const entry& in, const int* word, int most, unsigned mask) {
  object& record = in->objects.at(word);
  pass_barrier(in);
  const auto matches = [&](const thread& someone) {
    const auto* const wait = someone.waiting_as<for_wake_up>(record);
    return wait != nullptr && (wait->mask & mask) != 0;
  };
  const long waiters =
      std::ranges::count_if(in->live(), [&](const thread* someone) { return matches(*someone); });
  in->trace.step("notifies", awaits_word.noun, &record,
                 waiters == 0 ? line_kind::unheard : line_kind::notification);
  // libstdc++ also makes this call if another address with the same hash has a waiter. A step that
  // depended on addresses would not replay.
  if (waiters == 0) return in->read(record), 0;

  in->write(record);
  most = std::max(most, 1);  // As in the kernel.
  if (most >= waiters) {
    for (thread* someone : in->live()) {
      if (matches(*someone)) in->resume(*someone, {.what = &is_woken, .on = &record});
    }
  } else {
    for (int woken = 0; woken < most; ++woken) {
      in->resume(*in->pick_waiter(matches), {.what = &is_woken, .on = &record});
    }
  }
  in->reach({.what = &checks_word});
  return std::min<long>(most, waiters);
}

long futex(const entry& in, const int* word, int operation, int value, const timespec* time,
           unsigned mask, const void* caller) {
  const clockid_t clock =
      (operation & FUTEX_CLOCK_REALTIME) != 0 ? CLOCK_REALTIME : CLOCK_MONOTONIC;
  switch (operation & FUTEX_CMD_MASK) {
    case FUTEX_WAIT:
      if (!is_length(time)) return failure(EINVAL);
      if (library_faults::is_safety_net(time, caller))
        return futex_wait(in, word, value, never, FUTEX_BITSET_MATCH_ANY, true);
      return futex_wait(in, word, value, deadline_after(time), FUTEX_BITSET_MATCH_ANY);
    case FUTEX_WAIT_BITSET:
      if (!is_length(time) || mask == 0) return failure(EINVAL);
      return futex_wait(in, word, value, deadline_at(clock, time), mask);
    case FUTEX_WAKE:
      return futex_wake(in, word, value, FUTEX_BITSET_MATCH_ANY);
    case FUTEX_WAKE_BITSET:
      return mask == 0 ? failure(EINVAL) : futex_wake(in, word, value, mask);
    default:
      in->give_up(reason::unsupported, "futex operation " +
                                           std::to_string(operation & FUTEX_CMD_MASK) +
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

  const auto as_int = [](long argument) { return static_cast<int>(argument); };
  if (controlled != nullptr) {
    switch (number) {
      case SYS_futex:
        return futex(entry(), static_cast<const int*>(first), as_int(second), as_int(third),
                     static_cast<const timespec*>(fourth), as_int(sixth),
                     __builtin_return_address(0));
      case SYS_gettid:
        return gettid();
      case SYS_sched_yield:
        return sched_yield();
      case SYS_getrandom:
        return draw_bytes(entry(), first, second), second;
      case SYS_membarrier:
        entry()->settle_memory();
        break;
      case SYS_getpid:
        break;
      default:
        process_is_spent = true;
    }
  }
  return TIDYPOOL_REAL(syscall)(number, first, second, third, fourth, fifth, sixth);
}

}  // namespace tidypool::scheduler
