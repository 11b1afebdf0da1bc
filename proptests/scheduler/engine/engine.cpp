// Threads and their steps. Who goes next is in turns.cpp, and what reports say is in trace.cpp.

#include "proptests/scheduler/engine/engine.hpp"

#include <algorithm>
#include <cfenv>
#include <system_error>

namespace tidypool::scheduler {
namespace {

constexpr unsigned host_seat = 0;
constexpr unsigned most_steps_hidden = 10'000;  // Past it, the thread may be spinning.
constexpr std::size_t most_threads = 10'000;

unsigned seat_of(const thread& someone) { return someone.number + 1U; }

/// Tells kinds of step apart, and unlike their addresses is the same in every process.
std::uint64_t signature(const action& what) { return what.does.size() << 8 | what.noun.size(); }

}  // namespace

engine::engine(const setup& chosen, chooser& strategy, ledger& record)
    : setup_(chosen), chooser_(strategy), ledger_(record) {
  const auto life = [this](unsigned seat) { return live_through(seat); };
  if (setup_.fibers) switcher_ = make_fibers(life);
  if (!switcher_) switcher_ = make_baton(life);
  active = this;
}

void engine::run(void* (*body)(void*), void* argument) {
  threads_.clear();
  objects_.clear();
  objects_named_.clear();
  running_ = nullptr;
  clock_ = {};
  now_ = 0;
  steps_ = turn_began_ = fingerprint_ = state_ = 0;
  step_is_local_ = false;
  ledger_.steps = 0;
  ledger_.trace.clear();
  ledger_.deviations.clear();

  enter(spawn(body, argument));
  switcher_->pass(host_seat, seat_of(*running_));
  if (!live_.empty()) return;  // Stopped under a debugger.
  for (const thread& ended : threads_) sanitizer::acquire(&ended.life);
  switcher_->clear();
  on_quiet = nullptr;
  after_each_step = nullptr;
}

thread* engine::find(pthread_t handle) {
  const auto found = std::ranges::find(threads_, handle, &thread::handle);
  return found == threads_.end() ? nullptr : &*found;
}

thread& engine::spawn(void* (*routine)(void*), void* argument) {
  if (threads_.size() == most_threads) {
    stop(ending::undecided, "one schedule starts more than 10,000 threads");
  }
  thread& child = threads_.emplace_back();
  child.number = static_cast<std::uint16_t>(threads_.size() - 1);
  child.routine = routine;
  child.argument = argument;
  child.life.owner = &child;
  child.next = {.what = &goes_on};
  child.last_step = steps_;
  child.rounding = std::fegetround();
  if (running_ != nullptr) {
    write(child.life);
    child.history = mix(~running_->history, 0);
    state_ += child.history;
  }
  sanitizer::release(&child.life);
  try {
    child.handle = switcher_->start(seat_of(child));
  } catch (const std::system_error& error) {
    stop(ending::undecided, std::string("the system has no more threads: ") + error.what());
  }
  live_.push_back(&child);
  trace(child, line_kind::name, {});
  return child;
}

unsigned engine::live_through(unsigned seat) {
  thread& self = threads_[seat - 1];
  sanitizer::acquire(&self.life);
  std::fesetround(self.rounding);
  absorb(signature(goes_on));
  run_to_the_end(self);
  sanitizer::release(&self.life);
  trace_step("ends");
  write(self.life);
  self.life.owner = nullptr;
  std::erase(live_, &self);
  return live_.empty() ? host_seat : seat_of(choose_next());
}

move engine::reach(const intent& step) {
  thread& self = *running_;
  self.next = step;
  const bool blocked = !self.can_run();
  if (self.undisturbed > 0 && !blocked && ++self.steps_hidden <= most_steps_hidden) {
    self.next = {.what = &goes_on};
    return move::run;
  }

  if (step.what->hides_accesses) read({.history = state_});
  watch_for_spinning(self);
  fingerprint_ = mix(fingerprint_, signature(*step.what));
  const thread& next = choose_next();
  if (&next != &self) switcher_->pass(seat_of(self), seat_of(next));

  absorb(signature(*self.next.what));
  if (step.what->hides_accesses) read({.history = state_});
  return conclude_wait(self, blocked);
}

move engine::conclude_wait(thread& self, bool blocked) {
  const bool ready = self.can_run();
  const intent step = std::exchange(self.next, {.what = &goes_on});
  if (ready || step.what == &quiet) {
    if (blocked) self.polls = 0;
    trace_step(step.what->does, step.what->noun, step.on);
    return move::run;
  }
  if (self.resumed_by == move::spurious) {
    trace_step("wakes spuriously from", step.what->noun, step.on);
    return move::spurious;
  }
  advance_to(step.deadline);
  if (step.on != nullptr) read(*step.on);
  trace_step(step.on == nullptr ? step.what->does : "times out on", step.what->noun, step.on);
  return move::expire;
}

void engine::enter(thread& next) {
  if (&next != running_) turn_began_ = steps_;
  running_ = &next;
  ledger_.running = next.number;
  next.last_step = steps_;
  next.yielded = false;
  step_is_local_ = true;
}

void engine::absorb(std::uint64_t fact) {
  state_ -= running_->history;
  running_->history = mix(running_->history, fact);
  state_ += running_->history;
}

void engine::read(const object& shared) {
  if (running_->undisturbed > 0) return;
  absorb(shared.history);
  step_is_local_ = false;
}

void engine::write(object& shared) {
  if (running_->undisturbed > 0) return;
  read(shared);
  shared.history = running_->history;
  if (&shared != &clock_) running_->reads_in_a_row = running_->clock_reads_in_a_row = 0;
}

void engine::advance_to(instant later) {
  write(clock_);
  now_ = std::max(now_, later);
}

}  // namespace tidypool::scheduler
