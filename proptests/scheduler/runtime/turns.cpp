// From one step to the next: who can go, who is picked, and how the wait of that one ends.

#include <algorithm>

#include "proptests/scheduler/runtime/engine.hpp"
#include "proptests/scheduler/runtime/hangs.hpp"

namespace tidypool::scheduler {
namespace {

constexpr unsigned most_side_steps = 10'000;  // Past it, the thread may be spinning.

}  // namespace

// Whether a static is initialised in a schedule depends on what the process did before. So the
// steps of that are side steps: another thread may come between them, but they have no number, and
// a token that does not name them replays with them or without.
[[gnu::flatten, gnu::noinline]] wait_end engine::reach(const intent& step) {
  thread& self = *running_;
  intend(self, step);
  recorder_.note_arrival(self);
  const bool blocked = !self.can_run();
  const bool side_step = self.initialising > 0 && !blocked && !step.what->polls &&
                         self.progress.side_steps < most_side_steps;

  // A pause right after an instrumented atomic is in a loop on that, and not on an unseen one.
  const bool follows_an_atomic = std::exchange(self.was_at_an_atomic, step.caller != nullptr);
  const bool hides = step.what->hides_accesses && !(step.what->polls && follows_an_atomic);
  if (hides) read_everything();
  if (!side_step) {
    fairness_.watch_for_spinning(self);
    fingerprint_ = mix(fingerprint_, static_cast<unsigned>(step.what->code));
  }
  pass_turn(self, choose_next(side_step));

  if (hides) read_everything();
  if (self.is_interrupted) return attend_to_interruption(self);
  return conclude_wait(self, blocked);
}

// Handlers take steps of their own, after which the one that was intended is reached anew.
wait_end engine::attend_to_interruption(thread& self) {
  self.is_interrupted = false;
  const bool is_stuck = !self.can_run() && self.next.deadline > clock.peek();
  const intent step = std::exchange(self.next, {.what = &goes_on});
  const bool returns = step.waits != nullptr && step.waits->is_interruptible();
  const bool is_cut_short = returns && (self.signals.has_mask_for_a_wait ||
                                        (is_stuck && !signals.comes_before_the_wait()));
  const resumption how = signals.run_handlers();
  if (!returns) return reach(step);
  self.signals.resumes = is_cut_short ? how : resumption::always;
  return wait_end::interrupted;
}

// Unless another thread is chosen, it leaves no mark. So a token replays though nothing is known
// to race.
void engine::offer_turn(const intent& step) {
  thread& self = *running_;
  const site at = self.site_at(self.progress.side_steps + 1);
  if (steps_ > setup_.fair_after || (step.on == nullptr && !chooser_->stops_at(at))) {
    ++self.progress.side_steps;
    return;
  }
  intend(self, step);
  menu_.options.clear();
  add_option(self, move::run).preempts = false;
  for (const thread* someone : live_) {
    const bool ready = someone->can_run() || someone->next.deadline <= clock.peek();
    if (someone != &self && ready) add_option(*someone, move::run);
  }
  menu_.usual = 0;
  menu_.runs_on.reset();
  --minor_steps_;  // `memory::touch` counts these.
  if (const option& chosen = decide(true); chosen.thread != self.number) {
    pass_turn(self, hand_turn_to(chosen));
  }
  self.next = {.what = &goes_on};
}

void engine::intend(thread& self, const intent& step) {
  const auto& [what, on, waits, deadline, caller] = step;
  self.next = {what, on, waits, deadline, caller};  // In parts, as the hook has just stored it.
  if (waits != nullptr) self.clock.wait_began = clock.peek();
  recorder_.name_event(self);
}

thread& engine::choose_next(bool side_step) {
  if (after_each_step) after_each_step();
  if (timers.is_in_use() || family.has_company()) [[unlikely]]
    tick();
  list_options();
  fairness_.weigh(menu_);
  return hand_turn_to(decide(side_step));
}

void engine::tick() {
  const bool goes_on = !running_->has_ended() && running_->can_run();
  if (timers.is_in_use()) timers.tick(goes_on);
  if (goes_on) return family.has_company() ? family.tick() : void();
  const op code = running_->next.what->code;
  const bool awaits_others = code == op::process || code == op::descriptor || code == op::signal;
  if (awaits_others && std::ranges::any_of(live_, &thread::can_run)) family.offer_turn();
}

void engine::list_options() {
  bool runnable = false;
  do {
    menu_.options.clear();
    const thread* awaits_quiet = nullptr;
    for (thread* someone : live_) {
      const intent& step = someone->next;
      const bool ready = someone->can_run() || step.deadline <= clock.peek();
      if (std::exchange(someone->pace.was_ready, ready) && !ready) ++someone->pace.overtaken;
      if (ready) {
        add_option(*someone, move::run);
        runnable = true;
        continue;
      }
      if (step.deadline < timers.next()) add_option(*someone, move::expire);
      if (step.waits == &is_free) continue;
      if (step.waits->wakes_spuriously()) add_option(*someone, move::spurious);
      if (step.waits == &all_is_quiet) awaits_quiet = someone;
    }
    if (!runnable && awaits_quiet != nullptr) {
      add_option(*awaits_quiet, move::run);
      return;
    }
  } while (!runnable && comes_unstuck(*this));
}

// Field by field, since a copy of what was just stored in parts stalls the processor.
option& engine::add_option(const thread& someone, move how) {
  option& made = menu_.options.emplace_back();
  made.thread = someone.number;
  made.how = how;
  made.preempts = how != move::notify;
  made.ordinal = someone.progress.decisions;
  made.next = &someone.names.next;
  if (someone.next.what->tries && someone.next.on->owner != nullptr) {
    made.is_in_vain = someone.next.on->owner != &someone;
    if (someone.next.what->retries) made.holder = someone.next.on->owner->number;
  }
  return made;
}

const option& engine::decide(bool side_step) {
  thread& self = *running_;
  progress& own = self.progress;
  ++(side_step ? minor_steps_ : steps_);
  if (!side_step) recorder_.name_landmark(self);
  const site at = self.site_at(side_step ? ++own.side_steps : 0);
  if (!side_step) own = {.decisions = own.decisions + 1};
  if (!count_step()) return menu_.options[menu_.usual];

  if (!side_step) log_.steps = steps_, log_.fingerprint = fingerprint_;
  const std::size_t index = chooser_->pick({{at, steps_, fingerprint_, recorder_.done()},
                                            menu_.options,
                                            menu_.usual,
                                            self.next.what->polls || self.pace.yielded,
                                            menu_.runs_on,
                                            &self.names.next});
  recorder_.clear();
  const option& chosen = menu_.options[index];
  const bool is_unusual = index != menu_.usual;
  if (!side_step && (is_unusual || steps_ <= fairness::longest_turn)) {
    last_choice_ = {steps_, fingerprint_};
  }
  if (is_unusual) record({topic::thread, chosen.how, chosen.thread, 0, at});
  if (is_unusual || !side_step) {
    fingerprint_ = mix(fingerprint_, chosen.thread * 4U + static_cast<unsigned>(chosen.how));
  }
  return chosen;
}

std::uint64_t engine::ask(topic about, std::uint64_t count, bool preempts) {
  thread& self = *running_;
  ++minor_steps_;
  const site at = self.site_at(++self.progress.questions);
  std::uint64_t value = 0;
  if (count_step()) {
    value =
        chooser_->answer({{at, steps_, fingerprint_, recorder_.done()}, about, count, preempts});
    recorder_.clear();
    if (value != 0) record({about, move::run, self.number, value, at});
  } else if (!preempts) {
    value = mix(minor_steps_, 0) % count;  // A loop that waits for some value must get it.
  }
  if (value != 0) fingerprint_ = mix(fingerprint_, value);
  return value;
}

std::optional<bool> engine::ask_to_reuse_blocks() {
  constexpr topic about = topic::reused_blocks;
  if (!chooser_->is_ready_for_reuse(running_->number)) return std::nullopt;
  if (!count_step()) return false;
  const site at{running_->number, 0, 0, {}};
  const std::uint64_t value =
      chooser_->answer({{at, steps_, fingerprint_, recorder_.done()}, about, 2, true});
  recorder_.clear();
  if (value != 0) record({about, move::run, at.thread, value, at});
  return value != 0;
}

/// Returns whether the strategy still has a say. What then fails to end is not its doing.
bool engine::count_step() {
  log_.show_life();
  if (__atomic_load_n(&log_.long_step, __ATOMIC_RELAXED) != 0) [[unlikely]]
    clock.note_long_step(log_.take_long_step());
  if (steps_ > setup_.step_limit || minor_steps_ > 4 * setup_.step_limit) {
    fail_at_a_cycle(*this);
    std::tie(log_.steps, log_.fingerprint) = last_choice_;
    stop_as_too_long(*this);
  }
  if (steps_ <= setup_.fair_after && minor_steps_ <= 4 * setup_.fair_after) return true;
  log_.went_fair = true;
  recorder_.clear();
  clock.hurry();
  return false;
}

void engine::record(const choice& made) {
  log_.choices.add(made);
  log_.settled = steps_;
}

thread& engine::hand_turn_to(const option& chosen) {
  thread& next = *threads_[chosen.thread];
  next.resumed_by = chosen.how;
  next.resumed_early = chosen.preempts && chosen.how == move::expire;
  if (trace.is_on()) trace.on_switch(next);
  enter(next);
  return next;
}

void engine::enter(thread& next) {
  fairness_.begin_step(next, &next != running_);
  running_ = &next;
  log_.running = next.number;
}

void engine::pass_turn(thread& self, const thread& next) {
  if (&next == &self) return;
  switcher_.pass(*self.seat, *next.seat);
  sanitizer::vary_its_count(fingerprint_);
}

wait_end engine::conclude_wait(thread& self, bool blocked) {
  const bool is_quiet = self.next.waits == &all_is_quiet;
  const wait_end how = is_quiet || self.can_run()          ? wait_end::ready
                       : self.resumed_by == move::spurious ? wait_end::spurious
                                                           : wait_end::timed_out;
  const intent step = std::exchange(self.next, {.what = &goes_on});
  if (how == wait_end::ready && blocked) self.pace.polls = 0;
  if (is_quiet) read_everything(), settle_memory();
  if (how == wait_end::timed_out) {
    if (self.resumed_by == move::expire && !self.resumed_early) settle_memory();
    // Any other thread's step decides whether it is early, and so whether old values outlast it.
    if (self.resumed_early && log_.saw_atomics && !setup_.has(sequential)) read_everything();
    clock.pass_to(step.deadline);
    if (step.on != nullptr) read(*step.on);
  }
  if (trace.is_on()) trace.on_wait_end(step, blocked, how);
  return how;
}

thread* engine::pick_waiter(const std::function<bool(const thread&)>& eligible) {
  menu_.options.clear();
  menu_.runs_on.reset();
  const thread* longest = nullptr;
  for (const thread* someone : live_) {
    if (!eligible(*someone)) continue;
    if (longest == nullptr || someone->pace.last_step < longest->pace.last_step) {
      longest = someone;
      menu_.usual = menu_.options.size();
    }
    add_option(*someone, move::notify);
  }
  if (menu_.options.size() < 2) return longest == nullptr ? nullptr : &*threads_[longest->number];
  thread& chosen = *threads_[decide(false).thread];
  if (trace.is_on()) {
    trace.step("which wakes " + mention(chosen.number), {}, nullptr,
               &chosen == longest ? line_kind::notification : line_kind::cause);
  }
  return &chosen;
}

void engine::resume(thread& waiter, const intent& instead) {
  waiter.next = instead;
  recorder_.name_event(waiter);
  recorder_.note_enabled(waiter);
}

void engine::interrupt(thread& someone) {
  someone.is_interrupted = true;
  someone.pace.note_progress();
  if (&someone != running_) recorder_.note_enabled(someone);
}

}  // namespace tidypool::scheduler
