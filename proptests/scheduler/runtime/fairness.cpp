#include "proptests/scheduler/runtime/fairness.hpp"

#include <algorithm>
#include <cmath>

#include "proptests/scheduler/runtime/engine.hpp"

namespace tidypool::scheduler {
namespace {

// A short spin before a wait is common, and should reach its wait without costing a preemption.
// Past these counts a thread is taken to be waiting for another, and usually yields.
constexpr unsigned polls_before_yielding = 6;
constexpr unsigned reads_before_yielding = 16;
// Past this one it is taken to be waiting for a sleeper.
constexpr unsigned polls_before_time_passes = 24;
constexpr unsigned idle_polls_before_time_must_pass = 256;

// Past these a thread starves, and goes next.
constexpr unsigned most_times_overtaken = 64;
constexpr std::uint64_t longest_sleep = 16'384;

/// The option with the least key, among those that were offered.
class least {
 public:
  void offer(std::size_t candidate, std::uint64_t key) {
    if (found && key >= key_) return;
    found = true;
    index = candidate;
    key_ = key;
  }

  bool found = false;
  std::size_t index = 0;

 private:
  std::uint64_t key_ = 0;
};

/// Turns of one length could always end with the same lock held.
std::uint64_t turn_length(std::uint64_t long_turns) {
  constexpr unsigned usual = fairness::longest_turn;
  return long_turns < 32 ? usual : usual / 2 + mix(long_turns, 0) % usual;
}

/// A loop that takes a lock may be polling or working. The longer the wait that would end, the
/// longer such a loop is given to finish first.
std::uint64_t steps_to_outwait(instant length) {
  const double steps = 2'048 + 300 * std::sqrt(static_cast<double>(length) / millisecond);
  return static_cast<std::uint64_t>(std::min(steps, 100'000.0));
}

std::size_t place_of(const menu& all, std::uint16_t thread) {
  return std::ranges::find(all.options, thread, &option::thread) - all.options.begin();
}

}  // namespace

bool fairness::spins(const thread& someone) const {
  const std::uint64_t longest_round = std::uint64_t{longest_turn} * engine_.live().size();
  return someone.pace.polls > polls_before_yielding &&
         engine_.steps() - someone.pace.last_step <= longest_round;
}

const thread& fairness::thread_of(const option& one) const {
  return *engine_.threads()[one.thread];
}

void fairness::watch_for_spinning(thread& self) {
  const bool polls = self.next.what->polls || self.next.deadline <= engine_.clock.peek();
  const std::uint64_t turn = engine_.steps() - turn_began_;
  const bool hogs = turn >= longest_turn / 2 && turn >= turn_length(long_turns_);
  const bool rereads = self.pace.reads_in_a_row >= reads_before_yielding;
  if (polls || hogs || rereads) ++self.pace.polls, ++self.pace.idle_polls;
  if (hogs) turn_began_ = engine_.steps(), ++long_turns_;
  gives_way_ = polls && spins(self);
  self.pace.yielded = hogs || rereads || gives_way_;
}

void fairness::begin_step(thread& next, bool is_new_turn) {
  if (is_new_turn) turn_began_ = engine_.steps();
  // If the spinner runs on instead, time is still due to pass when it next gives way.
  pace* const spinner = std::exchange(awaits_time_, nullptr);
  if (spinner != nullptr && next.resumed_by == move::expire) spinner->polls = polls_before_yielding;
  next.pace.last_step = engine_.steps();
  next.pace.yielded = next.pace.was_ready = gives_way_ = false;
  next.pace.overtaken = 0;
}

// What the thread did last may have released them.
void fairness::let_spinners_look_again() {
  constexpr unsigned looks = 16;
  if (engine_.running().next.what->code != op::lock) last_stop_ = engine_.steps();
  for (thread* someone : engine_.live()) {
    unsigned& polls = someone->pace.idle_polls;
    polls = std::min(polls, idle_polls_before_time_must_pass - looks);
  }
}

void fairness::weigh(menu& all) {
  const thread& self = engine_.running();
  const std::size_t own = place_of(all, self.number);
  const bool can_go_on = own < all.options.size() && all.options[own].how == move::run;

  if (!can_go_on) let_spinners_look_again();

  std::optional<std::size_t> usual;
  if (engine_.steps() >= most_times_overtaken) usual = overdue(all);
  if (!usual && can_go_on && !self.pace.yielded) usual = own;
  all.usual = usual ? *usual : longest_waiting(all);
  all.options[all.usual].preempts = false;
  if (self.next.what->frees_the_turn) {
    for (option& one : all.options) one.preempts = one.preempts && one.how != move::run;
  }
  const bool runs_on = can_go_on && !gives_way_ && all.usual != own;
  if (runs_on) all.options[own].preempts = false;
  all.runs_on = runs_on ? std::optional(own) : std::nullopt;
  if (engine_.settings().has(no_early_timeouts)) drop_early_timeouts(all);
}

// The turn is free: any thread that has work may have it. Failing those a spinner gets it, and
// failing those time passes.
std::size_t fairness::longest_waiting(menu& all) {
  least eager, spinner, timer;
  for (std::size_t index = 0; index < all.options.size(); ++index) {
    option& one = all.options[index];
    const thread& someone = thread_of(one);
    const std::uint64_t last_step = someone.pace.last_step;
    if (one.how == move::expire) {
      timer.offer(index, static_cast<std::uint64_t>(someone.next.deadline));
    } else if (one.how != move::run) {
      continue;
    } else if (!someone.pace.yielded || engine_.steps() - last_step >= longest_turn) {
      one.preempts = false;
      eager.offer(index, last_step);
    } else {
      spinner.offer(index, last_step);
    }
  }
  if (eager.found) return eager.index;
  if (!spinner.found) return timer.index;
  pace& its = engine_.threads()[all.options[spinner.index].thread]->pace;
  const bool may_rush = timer.found && !engine_.settings().has(no_early_timeouts);
  if (!may_rush || its.polls < polls_before_time_passes) return spinner.index;
  awaits_time_ = &its;
  return timer.index;
}

/// A thread that others keep from a lock, or that sleeps on while they stay busy.
std::optional<std::size_t> fairness::overdue(const menu& all) const {
  const setup& chosen = engine_.settings();
  const bool may_rush = !chosen.has(no_early_timeouts) || engine_.steps() > chosen.fair_after;
  least timer;
  for (std::size_t index = 0; index < all.options.size(); ++index) {
    const thread& someone = thread_of(all.options[index]);
    const move how = all.options[index].how;
    if (how == move::run && someone.pace.overtaken >= most_times_overtaken) return index;
    if (how != move::expire) continue;
    const instant deadline = someone.next.deadline;
    const bool due =
        may_rush ? engine_.steps() - someone.pace.last_step >= longest_sleep
                 : deadline == engine_.clock.earliest_deadline() && spinners_await(deadline);
    if (due) timer.offer(index, static_cast<std::uint64_t>(deadline));
  }
  return timer.found ? std::optional(timer.index) : std::nullopt;
}

// One who watches the clock is not waiting for it: it moves the clock itself, and its own time may
// come sooner.
bool fairness::spinners_await(instant deadline) const {
  const virtual_clock& clock = engine_.clock;
  const bool outwaited =
      deadline != never && engine_.steps() - std::max(clock.last_jump(), last_stop_) >=
                               steps_to_outwait(deadline - clock.peek());
  bool any = false;
  for (const thread* someone : engine_.live()) {
    if (!someone->can_run() && someone->next.deadline > clock.peek()) continue;
    const std::uint32_t since_its_look = someone->progress.decisions - someone->clock.last_read;
    if (someone->clock.reads > 0 && since_its_look < longest_turn) return false;
    const bool idles = someone->pace.idle_polls >= idle_polls_before_time_must_pass;
    if (!idles && !(outwaited && spins(*someone))) return false;
    any = true;
  }
  return any;
}

bool fairness::may_end_early(const thread& waiter) const {
  const instant deadline = waiter.next.deadline;
  return deadline - waiter.clock.wait_began <= engine_.settings().brief_wait &&
         engine_.clock.may_run_ahead_to(deadline);
}

/// Timers that are due together may fire in any order.
void fairness::drop_early_timeouts(menu& all) const {
  const option wanted = all.options[all.usual];
  const bool time_passes = wanted.how == move::expire;
  const std::size_t dropped = std::erase_if(all.options, [&](const option& candidate) {
    if (candidate.how != move::expire) return false;
    const thread& waiter = thread_of(candidate);
    return time_passes ? waiter.next.deadline != thread_of(wanted).next.deadline
                       : !may_end_early(waiter);
  });
  if (dropped > 0) engine_.log().unseen.note(unseen_log::timeouts);
  for (option& candidate : all.options) {
    if (time_passes && candidate.how == move::expire) candidate.preempts = false;
  }
  if (all.runs_on) all.runs_on = place_of(all, engine_.running().number);
  all.usual = place_of(all, wanted.thread);
}

}  // namespace tidypool::scheduler
