// Futexes, and through them futures, latches, barriers, semaphores and atomic waits.

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdarg>

#include "proptests/scheduler/runtime/kernel/models.hpp"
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

/// One of the words that a thread waits on.
struct awaited_word {
  const int* address;
  int expected;
  unsigned mask;
};

struct for_wake_up final : waiting {
  explicit for_wake_up(std::span<const awaited_word> all) : words(all) {}
  bool wakes_spuriously() const override { return true; }
  bool is_interruptible() const override { return true; }

  /// Returns whether such a wake-up reaches it, and notes by which word.
  bool hears(const int* word, unsigned mask) const {
    const auto found = std::ranges::find_if(
        words, [&](const auto& one) { return one.address == word && (one.mask & mask) != 0; });
    if (found != words.end()) woken_by = found - words.begin();
    return found != words.end();
  }

  std::span<const awaited_word> words;
  mutable long woken_by = 0;
};

void pass_barrier(const entry& in) {
  if (in->known_memory() != nullptr) in->memory().barrier();
}

/// Returns the index of the word that has woken it.
long futex_wait(const entry& in, std::span<const awaited_word> words, instant deadline,
                bool has_safety_net = false) {
  object& record = in->objects.at(words[0].address);
  in->reach({.what = &begins_awaiting_word, .on = &record});
  for (;;) {
    bool has_changed = in.self().accesses.recent_loads.mislead(words[0].address, words[0].expected,
                                                               has_safety_net);
    for (const auto& [address, expected, mask] : words) {
      in->write(in->objects.at(address));
      has_changed = has_changed || __atomic_load_n(address, __ATOMIC_RELAXED) != expected;
    }
    pass_barrier(in);
    if (has_changed) return failure(EAGAIN);
    const for_wake_up wake_up(words);
    const wait_end how =
        in->reach({.what = &awaits_word, .on = &record, .waits = &wake_up, .deadline = deadline});
    pass_barrier(in);
    if (how == wait_end::ready) return wake_up.woken_by;
    for (const awaited_word& one : words) in->write_in_place(in->objects.at(one.address));
    if (how == wait_end::spurious) return 0;
    if (how == wait_end::timed_out) return failure(ETIMEDOUT);
    if (!in.self().signals.goes_on(deadline == never)) return failure(EINTR);
  }
}

long futex_wake(const entry& in, const int* word, int most, unsigned mask, bool is_shown) {
  object& record = in->objects.at(word);
  if (is_shown) pass_barrier(in);
  const auto matches = [&](const thread& someone) {
    return someone.next.what == &awaits_word &&
           static_cast<const for_wake_up*>(someone.next.waits)->hears(word, mask);
  };
  const long waiters =
      std::ranges::count_if(in->live(), [&](const thread* someone) { return matches(*someone); });
  if (waiters == 0 && !is_shown) return 0;  // As after each pthread_once.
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

}  // namespace

long models::futex(const entry& in, const system_call& call) {
  const auto* const word = call.get<const int*>(0);
  const int operation = call.get<int>(1) & FUTEX_CMD_MASK, value = call.get<int>(2);
  const auto* const time = call.get<const timespec*>(3);
  const bool has_mask = operation == FUTEX_WAIT_BITSET || operation == FUTEX_WAKE_BITSET;
  const unsigned mask = has_mask ? call.get<unsigned>(5) : FUTEX_BITSET_MATCH_ANY;
  const awaited_word awaited[] = {{word, value, mask}};
  const bool is_realtime = (call.get<int>(1) & FUTEX_CLOCK_REALTIME) != 0;
  if (mask == 0) return failure(EINVAL);
  switch (operation) {
    case FUTEX_WAIT:
      if (!is_length(time)) return failure(EINVAL);
      if (library_faults::is_safety_net(time, call.caller)) {
        return futex_wait(in, awaited, never, true);
      }
      return futex_wait(in, awaited, deadline_after(time));
    case FUTEX_WAIT_BITSET:
      if (!is_length(time)) return failure(EINVAL);
      return futex_wait(in, awaited,
                        deadline_at(is_realtime ? CLOCK_REALTIME : CLOCK_MONOTONIC, time));
    case FUTEX_WAKE:
    case FUTEX_WAKE_BITSET:
      return futex_wake(in, word, value, mask, call.is_a_step());
    default:
      in->give_up(reason::unsupported, "futex operation " + std::to_string(operation) +
                                           " is not controlled by the scheduler");
  }
}

long models::futex_waitv(const entry& in, const system_call& call) {
  struct request {  // As the kernel has it, since Linux 5.16.
    std::uint64_t value;
    const int* address;
    std::uint32_t flags, reserved;
  };
  constexpr unsigned most_words = 128, of_32_bits = 2;
  const std::span requests(call.get<const request*>(0), call.get<unsigned>(1));
  const auto* const time = call.get<const timespec*>(3);
  const auto clock = call.get<clockid_t>(4);
  if (requests.empty() || requests.size() > most_words || call.get<unsigned>(2) != 0 ||
      (time != nullptr && !is_valid(clock, time))) {
    return failure(EINVAL);
  }
  std::vector<awaited_word> words;
  for (const auto& [value, address, flags, reserved] : requests) {
    if ((flags & ~FUTEX_PRIVATE_FLAG) != of_32_bits || reserved != 0) return failure(EINVAL);
    words.push_back({address, static_cast<int>(value), FUTEX_BITSET_MATCH_ANY});
  }
  return futex_wait(in, words, deadline_at(clock, time));
}

long models::membarrier(const entry& in, const system_call& call) {
  in->settle_memory();
  return call.make();
}

// Like libc's, it reads six arguments however many there are.
TIDYPOOL_HOOK __attribute__((no_sanitize("address"))) long syscall(long number, ...) noexcept {
  std::va_list list;
  va_start(list, number);
  std::array<long, 6> arguments;
  for (long& next : arguments) next = va_arg(list, long);
  va_end(list);
  if (const entry in; in) {
    return take_by_number(in, {.arguments = arguments,
                               .from = system_call::origin::program,
                               .number = number,
                               .caller = __builtin_return_address(0)});
  }
  const auto [a, b, c, d, e, f] = arguments;
  return TIDYPOOL_REAL(syscall)(number, a, b, c, d, e, f);
}

}  // namespace tidypool::scheduler
