#include "proptests/scheduler/runtime/kernel/timers.hpp"

#include <algorithm>
#include <climits>

#include "proptests/scheduler/runtime/engine.hpp"

namespace tidypool::scheduler {
namespace {

void* run_notification(void* argument) {
  const sigevent& how = *static_cast<const sigevent*>(argument);
  how.sigev_notify_function(how.sigev_value);
  return nullptr;
}

}  // namespace

signal_timer& timer_table::alarm_clock() {
  if (timers_ == nullptr) {
    timers_ = new std::deque<signal_timer>(1);
    timers_->front().how.sigev_signo = SIGALRM;
    timers_->front().how.sigev_notify = SIGEV_SIGNAL;
  }
  return timers_->front();
}

signal_timer& timer_table::create(clockid_t clock, const sigevent& how) {
  alarm_clock();
  return timers_->emplace_back(
      signal_timer{.clock = clock, .how = how, .number = static_cast<int>(timers_->size())});
}

signal_timer* timer_table::find(const void* id) {
  if (timers_ == nullptr) return nullptr;
  const auto found = std::ranges::find_if(*timers_, [&](auto& one) { return &one == id; });
  return found == timers_->end() ? nullptr : &*found;
}

void timer_table::set(signal_timer& timer, instant expiry, instant interval) {
  engine_.write(shared_);
  engine_.release(&timer);
  if (is_signal(timer.how.sigev_signo))
    engine_.release(&signal_table::action_of(timer.how.sigev_signo));
  timer.expiry = expiry;
  timer.interval = interval;
  timer.length = expiry - engine_.clock.now();
}

itimerspec timer_table::setting_of(signal_timer& timer) {
  engine_.read(shared_);
  const instant now = engine_.clock.now();
  if (timer.expiry <= now && !has_effect(timer)) rearm(timer);
  const instant left = timer.expiry == never ? 0 : std::max<instant>(timer.expiry - now, 1);
  return {.it_interval = as_timespec(timer.interval), .it_value = as_timespec(left)};
}

bool timer_table::has_effect(const signal_timer& timer) const {
  if (timer.expiry == never || timer.how.sigev_notify == SIGEV_NONE) return false;
  if (timer.how.sigev_notify == SIGEV_THREAD) return true;
  const int number = timer.how.sigev_signo;
  const auto blocks = [&](const thread* one) { return (one->signals.mask & only(number)) != 0; };
  return (timer.interval == 0 || !engine_.signals.is_pending(number, timer.number)) &&
         (!signal_table::is_ignored(number) || std::ranges::any_of(engine_.live(), blocks));
}

bool timer_table::is_lethal(const signal_timer& timer) const {
  if (timer.how.sigev_notify == SIGEV_THREAD) return false;
  const int number = timer.how.sigev_signo;
  const auto dies = [&](const thread* one) {
    return (one->signals.deliverable() & only(number)) != 0;
  };
  return signal_table::is_lethal(number) && std::ranges::any_of(engine_.live(), dies);
}

void timer_table::update() {
  next_ = next_to_survive_ = never;
  if (timers_ == nullptr) return;
  for (signal_timer& timer : *timers_) {
    if (!has_effect(timer)) {
      if (timer.expiry <= engine_.clock.peek()) rearm(timer);
    } else if (!is_lethal(timer)) {
      next_to_survive_ = std::min(next_to_survive_, timer.expiry);
    } else if (engine_.steps() <= engine_.settings().fair_after) {  // From then on, time races.
      next_ = std::min(next_, timer.expiry);
    }
  }
  next_ = std::min(next_, next_to_survive_);
}

bool timer_table::may_fire_early() const {
  constexpr unsigned most_fired_early = 8;
  const setup& chosen = engine_.settings();
  const instant longest = chosen.has(no_early_timeouts) ? chosen.brief_wait : second - 1;
  return fired_early_ < most_fired_early &&
         std::ranges::any_of(
             *timers_,
             [&](auto& timer) { return timer.expiry == next_ && timer.length <= longest; });
}

void timer_table::tick(bool goes_on) {
  update();
  if (next_to_survive_ == never) return;
  if (next_to_survive_ <= engine_.clock.peek()) return fire_due(false);
  if (next_ != next_to_survive_ || next_ > engine_.clock.earliest_deadline()) return;
  if (!goes_on) return;
  const bool may_be_a_watchdog = next_ - engine_.clock.peek() >= second / 2;
  if (engine_.spinners_await(may_be_a_watchdog ? never : next_)) return fire_next();
  if (!may_fire_early()) return engine_.log().unseen.note(unseen_log::timeouts);
  const auto works = [&](const thread* one) { return one->can_run() && !engine_.spins(*one); };
  const bool is_a_choice = std::ranges::any_of(engine_.live(), works);
  if (is_a_choice && engine_.ask(topic::early_timer, 2, true) == 0) return;
  ++fired_early_;
  engine_.trace.step("a timer fires", {}, nullptr, line_kind::cause);
  fire_next();
}

void timer_table::fire_next() {
  const bool is_survived = next_ == next_to_survive_;
  engine_.clock.jump_to(next_);
  fire_due(!is_survived);
}

void timer_table::fire_due(bool lethal_too) {
  for (signal_timer& timer : *timers_) {
    if (timer.expiry > engine_.clock.peek() || !has_effect(timer)) continue;
    if (lethal_too || !is_lethal(timer)) fire(timer);
  }
  update();
}

void timer_table::fire(signal_timer& timer) {
  engine_.write_in_place(shared_);
  engine_.clock.note_timer();
  rearm(timer);
  const sigevent& how = timer.how;
  if (how.sigev_notify == SIGEV_THREAD) {
    thread* const started = engine_.spawn(run_notification, new sigevent(how), 0);
    if (started == nullptr) return;
    started->joinable = false;
    started->signals.mask = ~signal_set{0};
    started->start_edge = &timer;
    return;
  }
  siginfo_t info{};
  info.si_signo = how.sigev_signo;
  info.si_code = timer.number == 0 ? SI_KERNEL : SI_TIMER;
  info.si_timerid = timer.number;
  info.si_value = how.sigev_value;
  info.si_overrun = timer.overruns;
  thread* const target =
      how.sigev_notify == SIGEV_THREAD_ID ? engine_.find_by_id(how._sigev_un._tid) : nullptr;
  if (target != nullptr || how.sigev_notify == SIGEV_SIGNAL) engine_.signals.send(target, info);
}

void timer_table::rearm(signal_timer& timer) {
  const instant now = engine_.clock.peek();
  const bool repeats = timer.interval != 0 && timer.interval < horizon;
  const instant missed = repeats ? (now - timer.expiry) / timer.interval : 0;
  timer.overruns = static_cast<int>(std::min<instant>(missed, INT_MAX));
  timer.expiry = repeats ? timer.expiry + (missed + 1) * timer.interval : never;
  timer.length = timer.interval;
}

void timer_table::after_fork() {
  timers_ = nullptr;
  update();
}

}  // namespace tidypool::scheduler
