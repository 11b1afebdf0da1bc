// How a schedule's processes take turns. Any of them may die, or block out of sight, while it has
// the turn. So those who wait keep an eye on it, and move the turn on if they must.

#include <linux/futex.h>
#include <poll.h>
#include <sys/syscall.h>

#include <algorithm>

#include "proptests/scheduler/runtime/engine.hpp"
#include "proptests/scheduler/runtime/kernel/family.hpp"
#include "proptests/scheduler/runtime/real.hpp"

namespace tidypool::scheduler {
namespace {

constexpr instant longest_silence = 500 * millisecond;

/// By then its descriptors are closed, and its parent has the signal.
bool has_died(pid_t process, instant within = 0) {
  if (process == 0) return false;
  const long handle = real_syscall(SYS_pidfd_open, process);
  if (handle < 0) return errno == ESRCH || errno == ENOENT;
  pollfd watched{static_cast<int>(handle), POLLIN, 0};
  timespec limit = as_timespec(within);
  const bool is_dead = real_syscall(SYS_ppoll, word(&watched), 1, word(&limit)) > 0;
  real_syscall(SYS_close, handle);
  return is_dead;
}

template <class T>
T latest(T& shared) {
  T value;
  __atomic_load(&shared, &value, __ATOMIC_SEQ_CST);
  return value;
}

bool move_turn(int& turn, int from, int to) {
  if (!__sync_bool_compare_and_swap(&turn, from, to)) return false;
  real_syscall(SYS_futex, word(&turn), FUTEX_WAKE, INT_MAX);
  return true;
}

}  // namespace

int family::next_after(int number) {
  const auto count = static_cast<int>(members().size());
  for (int step = 1; step < count; ++step) {
    if (members()[(number + step) % count].takes_turns()) return (number + step) % count;
  }
  return number;
}

void family::take_turn_from(int holder, bool is_silent) {
  member& one = members()[holder];
  if (has_died(one.pid, latest(one.is) == member::ending ? longest_silence : 0)) {
    one.is = member::ended;
  } else if (latest(record->turn) != holder || (one.takes_turns() && !is_silent)) {
    return;
  } else if (one.takes_turns()) {
    one.is = member::away;
  }
  if (latest(record->turn) != holder) return;
  record->idle_turns = 0;
  move_turn(record->turn, holder, next_after(holder));
}

void family::await_turn(run_log* log) {
  const int programs_errno = errno;
  std::uint64_t heartbeat = latest(record->heartbeat);
  instant silence = 0;
  for (instant nap = 200 * microsecond;; nap = std::min(2 * nap, 4 * millisecond)) {
    const bool is_over = latest(record->generation) != place_.generation;
    if (is_over || latest(record->end) != ending::none) end_process();
    if (own().is != member::followed) own().is = member::followed, record->idle_turns = 0;
    const int holder = latest(record->turn);
    if (holder == place_.number) break;
    if (members()[holder].takes_turns() && latest(members()[holder].is) != member::ending) {
      const timespec limit = as_timespec(nap);
      if (real_syscall(SYS_futex, word(&record->turn), FUTEX_WAIT, holder, word(&limit)) == 0 ||
          errno != ETIMEDOUT) {
        continue;
      }
    }
    const bool has_beaten = std::exchange(heartbeat, latest(record->heartbeat)) != heartbeat;
    silence = has_beaten ? 0 : silence + nap;
    if (log != nullptr) log->show_life();
    if (place_.number != 0 && has_died(members().front().pid)) end_process();
    take_turn_from(holder, silence >= longest_silence);
    if (silence >= longest_silence) silence = 0;
  }
  ++record->heartbeat;
  errno = programs_errno;
}

std::optional<standstill> family::give_way(const standstill& own_state, bool has_moved) {
  if (has_moved) waited() = 0;
  gave_way_at_ = engine_.steps();
  if (!exists()) return own_state;
  const int programs_errno = errno;
  share_sightings();
  own().stands = own_state;
  record->idle_turns = has_moved ? 1 : record->idle_turns + 1;
  for (member& one : members()) {
    if (one.is == member::away && has_died(one.pid)) one.is = member::ended, record->idle_turns = 0;
  }
  if (const int next = next_after(place_.number); next != place_.number) {
    move_turn(record->turn, place_.number, next);
  }
  await_turn(&engine_.log());
  errno = programs_errno;
  engine_.clock.catch_up(record->now);
  engine_.read_everything();

  standstill all = own_state;
  unsigned count = 0;
  for (const member& one : members()) {
    if (!one.takes_turns()) continue;
    ++count;
    all = {std::min(all.deadline, one.stands.deadline), std::max(all.grace, one.stands.grace),
           all.spins || one.stands.spins, all.is_stuck_inside || one.stands.is_stuck_inside};
  }
  return record->idle_turns >= count ? std::optional(all) : std::nullopt;
}

// A deadlock is best told by a process that is stuck on a lock, and else by the youngest.
bool family::goes_first(const standstill& all) const {
  if (!exists()) return true;
  if (all.deadline != never) return own().stands.deadline == all.deadline;
  const auto tells_it = [&](const member& one) {
    return one.takes_turns() && one.stands.is_stuck_inside == all.is_stuck_inside;
  };
  return !all.spins && tells_it(own()) &&
         std::ranges::none_of(members().subspan(place_.number + 1), tells_it);
}

// Threads that spin may be waiting for another process. Those that also write may be working, and
// so let no time pass.
void family::tick() {
  if (exists()) ++record->heartbeat;
  constexpr std::uint64_t idle_turn = 32, busy_turn = 2048;
  const std::uint64_t turn = engine_.steps() - gave_way_at_;
  if (turn < idle_turn) return;
  const bool idles = engine_.spinners_await(never);
  if (!idles && (turn < busy_turn || !engine_.spinners_await(engine_.clock.peek()))) return;
  give_way({std::min(engine_.clock.earliest_deadline(), engine_.timers.next()), 0, true, false},
           turn >= fairness::longest_turn);
  engine_.hear_from_others();
}

void family::offer_turn() {
  if (!exists() || next_after(place_.number) == place_.number) return;
  if (engine_.ask(topic::other_processes, 2, true) == 0) return;
  engine_.trace.step("lets other processes go first", {}, nullptr, line_kind::cause);
  give_way({engine_.clock.peek(), 0, true, false}, true);
  engine_.hear_from_others();
}

void family::see_others_out() {
  if (!exists()) return;
  const standstill at_once{engine_.clock.peek(), 0, false, false};
  for (bool has_moved = true; !give_way(at_once, has_moved);) has_moved = false;
  share_sightings();
}

}  // namespace tidypool::scheduler
