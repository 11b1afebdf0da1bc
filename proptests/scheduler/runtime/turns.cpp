// Who can go next, and who usually would.

#include <algorithm>
#include <cmath>

#include "proptests/scheduler/runtime/engine.hpp"

namespace tidypool::scheduler {
namespace {

// A short spin before a wait is common, and should reach its wait without costing a preemption.
// Past these counts a thread is taken to be waiting for another, and usually yields.
constexpr unsigned polls_before_yielding = 6;
constexpr unsigned reads_before_yielding = 16;
constexpr unsigned longest_turn = 256;
// Past this one it is taken to be waiting for a sleeper.
constexpr unsigned polls_before_time_passes = 24;
constexpr unsigned idle_polls_before_time_must_pass = 256;

// Past these a thread starves, and goes next.
constexpr unsigned most_times_overtaken = 64;
constexpr std::uint64_t longest_sleep = 16'384;

constexpr instant millisecond = 1'000'000;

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
  return long_turns < 32 ? longest_turn : longest_turn / 2 + mix(long_turns, 0) % longest_turn;
}

/// A loop that takes a lock may be polling or working. The longer the wait that would end, the
/// longer such a loop is given to finish first.
std::uint64_t steps_to_outwait(instant length) {
  const double steps = 2'048 + 300 * std::sqrt(static_cast<double>(length) / millisecond);
  return static_cast<std::uint64_t>(std::min(steps, 100'000.0));
}

}  // namespace

// Field by field, since a copy of what was just stored in parts stalls the processor.
option& engine::add_option(const thread& someone, move how) {
  option& made = options_.emplace_back();
  made.thread = someone.number;
  made.how = how;
  made.preempts = how != move::notify;
  made.history = someone.history;
  made.next = &someone.pending;
  if (someone.next.what->retries && someone.next.on->owner != nullptr) {
    made.holder = someone.next.on->owner->number;
  }
  return made;
}

void engine::watch_for_spinning(thread& self) {
  const bool spins = self.next.what->polls || self.next.deadline <= now_;
  const std::uint64_t turn = steps_ - turn_began_;
  const bool hogs = turn >= longest_turn / 2 && turn >= turn_length(long_turns_);
  const bool rereads = self.reads_in_a_row >= reads_before_yielding;
  if (spins || hogs || rereads) ++self.polls, ++self.idle_polls;
  if (hogs) turn_began_ = steps_, ++long_turns_;
  gives_way_ = spins && self.polls > polls_before_yielding;
  self.yielded = hogs || rereads || gives_way_;
}

thread& engine::choose_next(bool side_step) {
  if (after_each_step) after_each_step();
  list_options();
  return hand_turn_to(decide(weigh_options(), side_step));
}

// Unless another thread is chosen, it leaves no mark. So a token replays though nothing is known
// to race.
void engine::offer_turn(const intent& step) {
  thread& self = *running_;
  const site at{self.number, self.decisions, self.side_steps + 1};
  if (steps_ > setup_.fair_after || (step.on == nullptr && !chooser_.stops_at(at))) {
    ++self.side_steps;
    return;
  }
  intend(self, step);
  options_.clear();
  add_option(self, move::run).preempts = false;
  for (const thread* someone : live_) {
    const bool ready = someone->can_run() || someone->next.deadline <= now_;
    if (someone != &self && ready) add_option(*someone, move::run);
  }
  runs_on_.reset();
  step_is_local_ = false;
  --minor_steps_;  // `memory::touch` counts these.
  if (const option& chosen = decide(0, true); chosen.thread != self.number) {
    pass_turn(self, hand_turn_to(chosen));
  }
  absorb(0);
  self.next = {.what = &goes_on};
}

thread& engine::hand_turn_to(const option& chosen) {
  thread& next = *threads_[chosen.thread];
  next.resumed_by = chosen.how;
  next.resumed_early = chosen.preempts && chosen.how == move::expire;
  if (reporting()) trace_switch(next);
  enter(next);
  return next;
}

void engine::list_options() {
  bool runnable = false;
  do {
    options_.clear();
    const thread* awaits_quiet = nullptr;
    for (thread* someone : live_) {
      const intent& step = someone->next;
      const bool ready = someone->can_run() || step.deadline <= now_;
      if (std::exchange(someone->was_ready, ready) && !ready) ++someone->overtaken;
      if (ready) {
        add_option(*someone, move::run);
        runnable = true;
        continue;
      }
      if (step.deadline != never) add_option(*someone, move::expire);
      if (step.what->wakes_spuriously) add_option(*someone, move::spurious);
      if (step.what == &quiet) awaits_quiet = someone;
    }
    if (!runnable && awaits_quiet != nullptr) {
      options_.clear();
      add_option(*awaits_quiet, move::run);
      return;
    }
  } while (!runnable && comes_unstuck());
}

/// A thread that others keep from a lock, or that sleeps on while they stay busy.
std::optional<std::size_t> engine::overdue_option() const {
  const bool may_rush = !setup_.has(no_early_timeouts) || steps_ > setup_.fair_after;
  least timer;
  for (std::size_t index = 0; index < options_.size(); ++index) {
    const thread& someone = *threads_[options_[index].thread];
    const move how = options_[index].how;
    if (how == move::run && someone.overtaken >= most_times_overtaken) return index;
    if (how != move::expire) continue;
    const bool due = may_rush ? steps_ - someone.last_step >= longest_sleep
                              : someone.next.deadline == earliest_deadline() &&
                                    spinners_await(someone.next.deadline);
    if (due) timer.offer(index, static_cast<std::uint64_t>(someone.next.deadline));
  }
  return timer.found ? std::optional(timer.index) : std::nullopt;
}

/// Whether all who can run seem to be waiting for that time. One who watches the clock is not,
/// since it moves the clock itself, and its own time may come sooner.
bool engine::spinners_await(instant deadline) const {
  const bool outwaited = steps_ - time_passed_at_ >= steps_to_outwait(deadline - now_);
  return std::ranges::all_of(options_, [&](const option& candidate) {
    const thread& someone = *threads_[candidate.thread];
    if (candidate.how != move::run) return true;
    if (someone.clock_reads > 0 && someone.decisions - someone.last_clock_read < longest_turn) {
      return false;
    }
    return someone.idle_polls >= idle_polls_before_time_must_pass ||
           (outwaited && someone.polls > polls_before_yielding);
  });
}

instant engine::earliest_deadline() const {
  instant earliest = never;
  for (const thread* someone : live_) {
    if (!someone->can_run()) earliest = std::min(earliest, someone->next.deadline);
  }
  return earliest;
}

instant engine::time_to_spare() {
  if (!setup_.has(no_early_timeouts)) return never;
  read_everything();
  const auto goes_on_without = [&](const thread* someone) {
    const bool spins = someone->polls > polls_before_yielding;
    return someone != running_ && someone->can_run() && !spins;
  };
  if (std::ranges::any_of(live_, goes_on_without)) return 0;
  return std::max<instant>(earliest_deadline() - now_, 0);
}

std::size_t engine::weigh_options() {
  const auto is_eager = [this](const option& candidate) {
    const thread& someone = *threads_[candidate.thread];
    return candidate.how == move::run &&
           (!someone.yielded || steps_ - someone.last_step >= longest_turn);
  };
  const auto own = static_cast<std::size_t>(
      std::ranges::find(options_, running_->number, &option::thread) - options_.begin());
  const bool can_go_on = own < options_.size() && options_[own].how == move::run;

  std::optional<std::size_t> usual;
  if (steps_ >= most_times_overtaken) usual = overdue_option();
  if (!usual && can_go_on && !running_->yielded) usual = own;
  if (!usual) {
    least eager, spinner, timer;
    for (std::size_t index = 0; index < options_.size(); ++index) {
      const thread& someone = *threads_[options_[index].thread];
      if (is_eager(options_[index])) {
        options_[index].preempts = false;
        eager.offer(index, someone.last_step);
      } else if (options_[index].how == move::run) {
        spinner.offer(index, someone.last_step);
      } else if (options_[index].how == move::expire) {
        timer.offer(index, static_cast<std::uint64_t>(someone.next.deadline));
      }
    }
    usual = eager.found ? eager.index : spinner.found ? spinner.index : timer.index;
    if (!eager.found && spinner.found && timer.found && !setup_.has(no_early_timeouts)) {
      unsigned& polls = threads_[options_[spinner.index].thread]->polls;
      if (polls >= polls_before_time_passes) polls = polls_before_yielding, usual = timer.index;
    }
  }
  options_[*usual].preempts = false;
  const bool runs_on = can_go_on && !gives_way_ && *usual != own;
  if (runs_on) options_[own].preempts = false;
  runs_on_ = runs_on ? std::optional(own) : std::nullopt;
  return setup_.has(no_early_timeouts) ? drop_early_timeouts(*usual) : *usual;
}

/// Returns the usual option's new place. Timers that are due together may fire in any order.
std::size_t engine::drop_early_timeouts(std::size_t usual) {
  const auto deadline_of = [&](const option& one) { return threads_[one.thread]->next.deadline; };
  const option wanted = options_[usual];
  const auto place_of = [&](std::uint16_t thread) {
    return static_cast<std::size_t>(std::ranges::find(options_, thread, &option::thread) -
                                    options_.begin());
  };
  std::erase_if(options_, [&](option& candidate) {
    if (candidate.how != move::expire) return false;
    return wanted.how != move::expire || deadline_of(candidate) != deadline_of(wanted);
  });
  for (option& candidate : options_) {
    if (candidate.how == move::expire) candidate.preempts = false;
  }
  if (runs_on_) runs_on_ = place_of(running_->number);
  return place_of(wanted.thread);
}

thread* engine::pick_waiter(const action& waiting, const object& target,
                            const std::function<bool(const thread&)>& eligible) {
  options_.clear();
  runs_on_.reset();
  least longest;
  for (const thread* someone : live_) {
    if (someone->next.what != &waiting || someone->next.on != &target) continue;
    if (eligible && !eligible(*someone)) continue;
    longest.offer(options_.size(), someone->last_step);
    add_option(*someone, move::notify);
  }
  if (options_.empty()) return nullptr;
  const option& picked = options_.size() == 1 ? options_[0] : decide(longest.index, false);
  thread& chosen = *threads_[picked.thread];
  absorb(chosen.history);
  return &chosen;
}

/// Returns whether the strategy still has a say. What then fails to end is not its doing.
bool engine::count_step() {
  __atomic_store_n(&log_.heartbeat, log_.heartbeat + 1, __ATOMIC_RELAXED);
  if (steps_ > setup_.step_limit || minor_steps_ > 4 * setup_.step_limit) stop_as_too_long();
  if (steps_ <= setup_.fair_after && minor_steps_ <= 4 * setup_.fair_after) return true;
  log_.went_fair = true;
  // A loop that polls until some hour must get there.
  constexpr instant latest = instant{1} << 61;
  const auto haste = static_cast<instant>((steps_ - std::min(steps_, setup_.fair_after)) / 1024);
  if (now_ < latest) now_ += 10 * millisecond * (1 + haste);
  return false;
}

const option& engine::decide(std::size_t usual, bool side_step) {
  thread& self = *running_;
  ++(side_step ? minor_steps_ : steps_);
  const site at{self.number, self.decisions, side_step ? ++self.side_steps : 0};
  if (!side_step) ++self.decisions, self.questions = self.side_steps = 0;
  if (!count_step()) return options_[usual];

  if (!side_step) log_.steps = steps_, log_.fingerprint = fingerprint_;
  const std::size_t index = chooser_.pick({{at, steps_, fingerprint_, state_},
                                           options_,
                                           usual,
                                           self.next.what->polls || self.yielded,
                                           runs_on_,
                                           step_is_local_});
  const option& chosen = options_[index];
  if (!side_step && (index != usual || steps_ <= longest_turn)) landmark_ = {steps_, fingerprint_};
  if (index != usual) record({chosen.how, chosen.thread, 0, at});
  if (index != usual || !side_step) {
    fingerprint_ = mix(fingerprint_, chosen.thread * 4U + static_cast<unsigned>(chosen.how));
  }
  return chosen;
}

std::uint64_t engine::ask(move kind, std::uint64_t count, bool preempts) {
  thread& self = *running_;
  ++minor_steps_;
  const site at{self.number, self.decisions, ++self.questions};
  std::uint64_t value = 0;
  if (count_step()) {
    value = chooser_.answer({{at, steps_, fingerprint_, state_}, kind, count, preempts});
    if (value != 0) record({kind, self.number, value, at});
  } else if (!preempts) {
    value = mix(minor_steps_, 0) % count;  // A loop that waits for some value must get it.
  }
  if (value != 0) fingerprint_ = mix(fingerprint_, value);
  absorb(value);
  return value;
}

void engine::record(const choice& made) {
  log_.choices.add(made);
  log_.settled = steps_;
}

}  // namespace tidypool::scheduler
