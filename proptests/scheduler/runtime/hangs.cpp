#include "proptests/scheduler/runtime/hangs.hpp"

#include <sys/wait.h>

#include <algorithm>

#include "proptests/base/text.hpp"
#include "proptests/scheduler/runtime/engine.hpp"
#include "proptests/scheduler/runtime/real.hpp"

namespace tidypool::scheduler {
namespace {

bool waits_outside(const thread* someone) {
  return !someone->can_run() && someone->next.waits->outside() != nullptr;
}

bool waits_on_a_semaphore(const thread* someone) {
  return someone->next.on != nullptr && someone->next.on->is == primitive::semaphore;
}

[[noreturn]] void give_up_on(engine& schedule, const thread& waiter, const char* call) {
  schedule.give_up(reason::outside,
                   mention(waiter.number) + " is blocked in " + call +
                       ", which waits on the outside world, and that is not controlled by the "
                       "scheduler");
}

/// If that is so, it also advises on it.
bool outlives_the_body(engine& schedule) {
  const bool outlives = schedule.threads().front()->has_ended();
  if (outlives) schedule.log().advice.add(advice::allow_background_threads);
  return outlives;
}

/// A loop that polls for a child process would use its tries up in no real time.
void let_children_work(instant length) {
  siginfo_t ended{};
  const int programs_errno = errno;
  const bool has_children = waitid(P_ALL, 0, &ended, WEXITED | WNOHANG | WNOWAIT) == 0;
  errno = programs_errno;
  if (!has_children || ended.si_pid != 0) return;
  const timespec nap = as_timespec(std::min<instant>(length, 100 * millisecond));
  nanosleep(&nap, nullptr);
}

/// The one thread that can end this one's wait, if there is just one.
const thread* awaited_by(const thread& someone) {
  const intent& step = someone.next;
  if (step.on == nullptr || step.deadline != never || someone.can_run()) return nullptr;
  return step.on->owner;
}

/// The outside world keeps real time, so virtual time must not outrun it.
bool outside_answers(engine& schedule, const thread& waiter, instant within) {
  const instant patience = std::chrono::nanoseconds(schedule.settings().patience).count();
  run_log& log = schedule.log();
  instant waited = 0;
  while (waited < within) {
    if (log.waited_outside + waited >= patience) {
      give_up_on(schedule, waiter, waiter.next.waits->outside());
    }
    const instant nap = std::min(std::clamp<instant>(waited, 50'000, 5'000'000), within - waited);
    const timespec length = as_timespec(nap);
    nanosleep(&length, nullptr);
    waited += nap;
    log.show_life();
    if (std::ranges::any_of(schedule.live(), &thread::can_run)) return true;
  }
  log.waited_outside += waited;
  return false;
}

}  // namespace

bool comes_unstuck(engine& schedule) {
  fail_at_a_cycle(schedule);
  const std::span live = schedule.live();
  const instant deadline = schedule.clock.earliest_deadline();
  const instant left = deadline - schedule.clock.peek();
  const auto outside = std::ranges::find_if(live, waits_outside);
  if (outside != live.end() && outside_answers(schedule, **outside, left)) return true;
  if (std::ranges::any_of(live, &thread::can_run)) return true;
  // A spurious wake-up is never promised, so it is no way out.
  if (schedule.on_quiet) schedule.on_quiet(deadline == never);
  if (deadline != never) {
    if (schedule.descriptors.all_exposed) let_children_work(left);
    return false;
  }
  // A signal's handler or another process may post it.
  const auto on_semaphore = std::ranges::find_if(live, waits_on_a_semaphore);
  if (schedule.descriptors.all_exposed && on_semaphore != live.end()) {
    give_up_on(schedule, **on_semaphore, "sem_wait");
  }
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
