#pragma once

// The timers that send signals or start threads, in virtual time.
//
// A watchdog must change no verdict. So only a short timer fires while threads have work, no wait
// times out early past a timer, and one that would end the process is no way out of a deadlock.

#include <csignal>
#include <ctime>
#include <deque>

#include "proptests/scheduler/runtime/intent.hpp"

namespace tidypool::scheduler {

class engine;

struct signal_timer {
  clockid_t clock = CLOCK_MONOTONIC;
  sigevent how{};
  instant expiry = never;
  instant interval = 0;
  instant length = 0;  // Of the wait for this expiry.
  int overruns = 0;
  int number = 0;
};

class timer_table {
 public:
  explicit timer_table(engine& owner) : engine_(owner) {}

  bool is_in_use() const { return timers_ != nullptr; }
  /// The one of `alarm` and ITIMER_REAL.
  signal_timer& alarm_clock();
  signal_timer& create(clockid_t, const sigevent&);
  /// Null if the schedule has not made it.
  signal_timer* find(const void* id);

  /// An `expiry` of never disarms it.
  void set(signal_timer&, instant expiry, instant interval);
  itimerspec setting_of(signal_timer&);

  /// When the next one fires that would have an effect, as of the latest `update`.
  instant next() const { return next_; }
  /// The same, of those that would not just end the process.
  instant next_to_survive() const { return next_to_survive_; }
  void update();
  /// Before each choice of a thread: fires those that are due, and if the running thread `goes_on`,
  /// one that may fire early.
  void tick(bool goes_on);
  /// Moves the clock on to `next`.
  void fire_next();
  void after_fork();

 private:
  bool has_effect(const signal_timer&) const;
  bool is_lethal(const signal_timer&) const;
  bool may_fire_early() const;
  void fire_due(bool lethal_too);
  void fire(signal_timer&);
  void rearm(signal_timer&);

  engine& engine_;
  std::deque<signal_timer>* timers_ = nullptr;  // Few schedules have any.
  instant next_ = never, next_to_survive_ = never;
  unsigned fired_early_ = 0;
  object shared_;
};

}  // namespace tidypool::scheduler
