// Schedules that do not end.

#include <sys/wait.h>

#include <algorithm>

#include "proptests/base/text.hpp"
#include "proptests/scheduler/runtime/engine.hpp"
#include "proptests/scheduler/runtime/real.hpp"

namespace tidypool::scheduler {
namespace {

constexpr std::string_view leftover_advice =
    "the body has returned, but a thread that it started never ends; if that is meant, set "
    "settings.background_threads";

bool waits_outside(const thread* someone) {
  return someone->next.what->outside != nullptr && !someone->can_run();
}

bool waits_on_a_semaphore(const thread* someone) {
  return someone->next.on != nullptr && someone->next.on->is == primitive::semaphore;
}

std::string outside_message(const thread& waiter, const char* call) {
  return mention(waiter.number) + " is blocked in " + call +
         ", which waits on the outside world, and that is not controlled by the scheduler";
}

/// A loop that polls for a child process would use its tries up in no real time.
void let_children_work(instant length) {
  siginfo_t ended{};
  const int programs_errno = errno;
  const bool has_children = waitid(P_ALL, 0, &ended, WEXITED | WNOHANG | WNOWAIT) == 0;
  errno = programs_errno;
  if (!has_children || ended.si_pid != 0) return;
  const timespec nap = as_timespec(std::min<instant>(length, 100'000'000));
  nanosleep(&nap, nullptr);
}

/// The one thread that can end this one's wait, if there is just one.
const thread* awaited_by(const thread& someone) {
  const intent& step = someone.next;
  if (step.on == nullptr || step.deadline != never || someone.can_run()) return nullptr;
  return step.on->owner;
}

}  // namespace

/// No thread can run. Returns whether one now can, or false if time has to pass.
bool engine::comes_unstuck() {
  fail_at_a_cycle();
  const instant deadline = earliest_deadline();
  const auto outside = std::ranges::find_if(live_, waits_outside);
  if (outside != live_.end() && outside_answers(**outside, deadline - now_)) return true;
  if (std::ranges::any_of(live_, &thread::can_run)) return true;
  // A spurious wake-up is never promised, so it is no way out.
  if (on_quiet) on_quiet(deadline == never);
  if (deadline != never) {
    if (descriptors.all_exposed) let_children_work(deadline - now_);
    return false;
  }
  // A signal's handler or another process may post it.
  const auto on_semaphore = std::ranges::find_if(live_, waits_on_a_semaphore);
  if (descriptors.all_exposed && on_semaphore != live_.end()) {
    stop(ending::undecided, outside_message(**on_semaphore, "sem_wait"));
  }
  fail("deadlock", threads_.front()->has_ended() ? leftover_advice : "no thread can run", {});
}

/// The outside world keeps real time, so virtual time must not outrun it.
bool engine::outside_answers(const thread& waiter, instant within) {
  const instant patience = std::chrono::nanoseconds(setup_.patience).count();
  instant waited = 0;
  while (waited < within) {
    if (log_.waited_outside + waited >= patience)
      stop(ending::undecided, outside_message(waiter, waiter.next.what->outside));
    const instant nap = std::min(std::clamp<instant>(waited, 50'000, 5'000'000), within - waited);
    const timespec length = as_timespec(nap);
    nanosleep(&length, nullptr);
    waited += nap;
    __atomic_store_n(&log_.heartbeat, log_.heartbeat + 1, __ATOMIC_RELAXED);
    if (std::ranges::any_of(live_, &thread::can_run)) return true;
  }
  log_.waited_outside += waited;
  return false;
}

void engine::fail_at_a_cycle() {
  for (const thread* first : live_) {
    std::vector<const thread*> chain{};
    const thread* next = awaited_by(*first);
    for (; next != nullptr && chain.size() < live_.size(); next = awaited_by(*next)) {
      chain.push_back(next);
      if (next == first) break;
    }
    if (next != first) continue;

    const bool all_stuck = std::ranges::none_of(live_, &thread::can_run);
    if (on_quiet && all_stuck) on_quiet(true);
    if (all_stuck && earliest_deadline() == never) fail("deadlock", "no thread can run", {});
    std::string words = mention(first->number);
    for (const thread* link : chain) {
      words +=
          (link == chain.front() ? " waits for " : ", which waits for ") + mention(link->number);
    }
    fail("deadlock", words, {});
  }
}

bool engine::goes_round(const thread& someone) const {
  return !someone.has_ended() && steps_ - someone.last_step <= setup_.step_limit / 4;
}

void engine::stop_as_too_long() {
  fail_at_a_cycle();
  for (const thread* someone : live_) {
    if (waits_outside(someone))
      stop(ending::undecided, outside_message(*someone, someone->next.what->outside));
  }
  for (const auto& someone : threads_) {
    const bool long_ago = steps_ - someone->last_step > setup_.step_limit / 2;
    if (long_ago) log_.settled = std::max(log_.settled, someone->last_step);
  }
  std::tie(log_.steps, log_.fingerprint) = landmark_;
  const std::string length = " after " + text::counted(setup_.step_limit, "step");
  stop(ending::too_long, threads_.front()->has_ended()
                             ? std::string(leftover_advice) + ". It still runs" + length
                             : "a fair schedule has not ended" + length);
}

}  // namespace tidypool::scheduler
