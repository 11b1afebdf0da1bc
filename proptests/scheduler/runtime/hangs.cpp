#include "proptests/scheduler/runtime/hangs.hpp"

#include <algorithm>

#include "proptests/base/text.hpp"
#include "proptests/scheduler/runtime/engine.hpp"
#include "proptests/scheduler/runtime/modules.hpp"
#include "proptests/scheduler/runtime/real.hpp"

namespace tidypool::scheduler {
namespace {

bool waits_outside(const thread* someone) {
  return !someone->can_run() && someone->next.waits->outside() != nullptr;
}

[[noreturn]] void give_up_on(engine& schedule, const thread& waiter, const char* call) {
  schedule.give_up(reason::outside,
                   mention(waiter.number) + " is blocked in " + call +
                       ", which waits on the outside world, and that is not controlled by the "
                       "scheduler");
}

/// If that is so, it also advises on it.
bool outlives_the_body(engine& schedule) {
  const bool outlives = !family::is_follower() && schedule.threads().front()->has_ended();
  if (outlives) schedule.log().advice.add(advice::allow_background_threads);
  return outlives;
}

/// The one thread that can end this one's wait, if there is just one.
const thread* awaited_by(const thread& someone) {
  const intent& step = someone.next;
  if (step.on == nullptr || step.deadline != never || someone.can_run()) return nullptr;
  return step.on->owner;
}

// The outside world keeps real time, so virtual time must not outrun it. A loop that polls for a
// child would use its tries up in none.
standstill standstill_of(engine& schedule) {
  const std::span live = schedule.live();
  const instant sleeper = schedule.clock.earliest_deadline();
  timer_table& timers = schedule.timers;
  const instant timer = sleeper == never ? timers.next_to_survive() : timers.next();
  const instant deadline = std::min(sleeper, timer);
  const bool has_strays = deadline != never && schedule.family.has_stray_child();
  const instant grace = std::ranges::any_of(live, waits_outside)      ? never
                        : schedule.descriptors.has_bytes_on_the_way() ? 250 * millisecond
                        : has_strays                                  ? 100 * millisecond
                                                                      : 0;
  const auto is_stuck_inside = [](const thread* someone) {
    return someone->next.on != nullptr && someone->next.what->code != op::join;
  };
  return {deadline, grace, false, std::ranges::any_of(live, is_stuck_inside)};
}

/// Returns false once the outside world has had its time.
bool waits_in_real_time(engine& schedule, const standstill& all) {
  constexpr instant waits_in_vain = 15;  // So that a loop which polls it comes to an end.
  instant& waited = schedule.family.waited();
  const instant within = std::min(all.grace, all.deadline - schedule.clock.peek());
  if (waited >= within) return false;
  run_log& log = schedule.log();
  const auto waiter = std::ranges::find_if(schedule.live(), waits_outside);
  if (waiter != schedule.live().end()) {
    log.unseen.note(unseen_log::outside);
    const instant patience = std::chrono::nanoseconds(schedule.settings().patience).count();
    if (waited >= patience || log.waited_outside / waits_in_vain >= patience) {
      log.advice.add(advice::raise_patience);
      give_up_on(schedule, **waiter, (*waiter)->next.waits->outside());
    }
  }
  const instant nap = std::min(std::clamp<instant>(waited, 50'000, 5'000'000), within - waited);
  const timespec length = as_timespec(nap);
  nanosleep(&length, nullptr);
  waited += nap;
  log.show_life();
  return true;
}

/// A handler of a real signal may post a semaphore, and another process may end any wait on memory
/// that it shares.
void give_up_if_others_may_help(engine& schedule) {
  const bool is_exposed = schedule.family.is_exposed();
  if (!is_exposed && !family::exists()) return;
  for (const thread* someone : schedule.live()) {
    const object* const awaited = someone->next.on;
    if (awaited == nullptr) continue;
    const bool is_semaphore = awaited->is == primitive::semaphore;
    if (is_semaphore ? is_exposed : is_in_shared_memory(awaited->address)) {
      give_up_on(schedule, *someone, is_semaphore ? "sem_wait" : "a wait on shared memory");
    }
  }
}

void give_up_at_asynchronous_cancellation(engine& schedule) {
  for (const thread* someone : schedule.live()) {
    if (!someone->cancellation.is_due() || !someone->cancellation.is_asynchronous) continue;
    schedule.give_up(reason::unsupported,
                     mention(someone->number) +
                         " is cancelled asynchronously, which the scheduler can do only at a "
                         "cancellation point");
  }
}

}  // namespace

bool comes_unstuck(engine& schedule) {
  give_up_at_asynchronous_cancellation(schedule);
  fail_at_a_cycle(schedule);
  const virtual_clock& clock = schedule.clock;
  standstill own{};
  for (bool has_moved = true;; has_moved = false) {
    schedule.timers.update();
    own = standstill_of(schedule);
    const std::optional<standstill> all = schedule.family.give_way(own, has_moved);
    if (own.grace > 0 || schedule.family.has_company()) {
      schedule.hear_from_others();
    }
    if (std::ranges::any_of(schedule.live(), &thread::can_run)) return true;
    if (clock.earliest_deadline() <= clock.peek()) return true;
    if (all && !waits_in_real_time(schedule, *all) && schedule.family.goes_first(*all)) break;
  }
  schedule.log().waited_outside += schedule.family.waited();
  if (own.deadline != never && own.deadline >= schedule.timers.next()) {
    return schedule.timers.fire_next(), true;
  }
  // A spurious wake-up is never promised, so it is no way out.
  if (schedule.on_quiet) schedule.on_quiet(own.deadline == never);
  if (own.deadline != never) return false;
  give_up_if_others_may_help(schedule);
  schedule.fail("deadlock",
                outlives_the_body(schedule)
                    ? "the body has returned, but a thread that it started never ends"
                    : "no thread can run",
                {});
}

void fail_at_a_cycle(engine& schedule) {
  const std::span live = schedule.live();
  for (const thread* first : live) {
    std::vector<const thread*> chain{};
    const thread* next = awaited_by(*first);
    for (; next != nullptr && chain.size() < live.size(); next = awaited_by(*next)) {
      chain.push_back(next);
      if (next == first) break;
    }
    if (next != first) continue;

    const bool all_stuck = std::ranges::none_of(live, &thread::can_run);
    if (schedule.on_quiet && all_stuck) schedule.on_quiet(true);
    if (all_stuck && schedule.clock.earliest_deadline() == never) {
      schedule.fail("deadlock", "no thread can run", {});
    }
    std::string words = mention(first->number);
    for (const thread* link : chain) {
      words +=
          (link == chain.front() ? " waits for " : ", which waits for ") + mention(link->number);
    }
    schedule.fail("deadlock", words, {});
  }
}

void stop_as_too_long(engine& schedule) {
  give_up_at_asynchronous_cancellation(schedule);
  for (const thread* someone : schedule.live()) {
    if (waits_outside(someone)) give_up_on(schedule, *someone, someone->next.waits->outside());
  }
  const std::uint64_t limit = schedule.settings().step_limit;
  run_log& log = schedule.log();
  for (const auto& someone : schedule.threads()) {
    const std::uint64_t last_step = someone->pace.last_step;
    if (schedule.steps() - last_step > limit / 2) log.settled = std::max(log.settled, last_step);
  }
  const char* const what = outlives_the_body(schedule)
                               ? "the body has returned, but a thread that it started still runs"
                               : "a fair schedule has not ended";
  schedule.stop(ending::too_long, what + (" after " + text::counted(limit, "step")),
                reason::step_limit);
}

}  // namespace tidypool::scheduler
