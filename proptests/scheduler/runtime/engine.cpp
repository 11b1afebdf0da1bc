// Threads and their steps. Who goes next is in turns.cpp, and what reports say is in trace.cpp.

#include "proptests/scheduler/runtime/engine.hpp"

#include <sys/auxv.h>

#include <algorithm>
#include <cfenv>
#include <cstring>
#include <system_error>

#include "proptests/scheduler/runtime/heap.hpp"
#include "proptests/scheduler/runtime/real.hpp"

namespace tidypool::scheduler {
namespace {

constexpr unsigned most_side_steps = 10'000;  // Past it, the thread may be spinning.
constexpr std::size_t most_threads = 10'000;
constexpr std::size_t usual_threads = 8;

/// Every std::thread has the same routine, and an argument whose table of virtuals tells its type.
std::uint64_t family_of(void* (*routine)(void*), const void* argument) {
  std::uintptr_t table = 0;
  if (heap::owns(argument) && std::uintptr_t(argument) % sizeof table == 0)
    std::memcpy(&table, argument, sizeof table);
  const std::uintptr_t executable = getauxval(AT_PHDR);
  constexpr std::uintptr_t largest_executable = 1 << 30;
  return mix(std::uintptr_t(routine), table - executable < largest_executable ? table : 0);
}

}  // namespace

engine::engine(const setup& chosen, chooser& strategy, switcher& seats, run_log& log)
    : setup_(chosen),
      chooser_(strategy),
      switcher_(seats),
      log_(log),
      signal_mask_(seats.hosts_signal_mask()) {
  threads_.reserve(usual_threads);
  live_.reserve(usual_threads);
  held_.reserve(usual_threads);
  options_.reserve(usual_threads);
  log_.steps = log_.fingerprint = log_.settled = 0;
  log_.read_clock = false;
  log_.watched = 0;
  log_.choices.clear();
}

void engine::run(void* (*body)(void*), void* argument) {
  active = this;
  enter(spawn(body, argument, 0));
  switcher_.pass(switcher_.host(), *running_->seat);
  apply_signal_mask(switcher_.hosts_signal_mask());
  active = nullptr;
}

thread* engine::find(pthread_t handle) {
  const auto newest = std::find_if(threads_.rbegin(), threads_.rend(), [&](const auto& someone) {
    return someone->handle == handle || someone->alias == handle;
  });
  return newest == threads_.rend() ? nullptr : newest->get();
}

thread& engine::spawn(void* (*routine)(void*), void* argument, std::size_t stack_size) {
  if (threads_.size() == most_threads) {
    stop(ending::undecided, "one schedule starts more than 10,000 threads");
  }
  thread& child = *threads_.emplace_back(std::make_unique<thread>());
  child.number = static_cast<std::uint16_t>(threads_.size() - 1);
  child.routine = routine;
  child.argument = argument;
  child.life.owner = &child;
  child.next = {.what = &goes_on};
  child.pending.version = &child.history;
  if (tells_events_) child.family = family_of(routine, argument);
  log_.saw_second_thread |= child.number > 0;
  child.last_step = steps_;
  child.rounding = std::fegetround();
  child.signal_mask = signal_mask_;
  if (running_ != nullptr) {
    write(child.life);
    child.history = mix(~running_->history, 0);
    child.signal_mask = running_->signal_mask;
    state_ += child.history;
  }
  if (running_ != nullptr) release(&child.life);
  try {
    child.seat =
        &switcher_.start(child, stack_size != 0 ? stack_size : switcher_.usual_stack_size());
  } catch (const std::system_error& error) {
    stop(ending::undecided, std::string("the system has no more threads: ") + error.what());
  }
  child.handle = child.seat->handle;
  if (memory_ && child.seat->stack != nullptr)
    memory_->forget(child.seat->stack, child.seat->stack_size);
  live_.push_back(&child);
  trace(child, line_kind::name, {});
  return child;
}

void engine::begin(thread& self) {
  heap::serves_this_thread = true;
  acquire(&self.life);
  if (std::fegetround() != self.rounding) std::fesetround(self.rounding);
  if (!switcher_.shares_one_thread()) set_real_signal_mask(self.signal_mask);
  absorb(0);
}

[[gnu::flatten]] void engine::end(thread& self) {
  const bool ends_all = self.number == 0 && setup_.has(background_threads);
  if (ends_all && live_.size() > 1) reach({.what = &goes_on});
  release(&self.life);
  trace_step("ends");
  write(self.life);
  for (object* lock : held_) {
    if (lock->owner == &self) write(*lock);  // A robust mutex can now be had.
  }
  self.life.owner = nullptr;
  std::erase(live_, &self);
  if (ends_all) fail_at_a_cycle();
  if (!self.joinable) retire(self);

  seat* next = &switcher_.host();
  if (!ends_all && !live_.empty()) {
    const thread& chosen = choose_next();
    apply_signal_mask(chosen.signal_mask);
    next = chosen.seat;
  }
  heap::serves_this_thread = false;
  switcher_.leave(*self.seat, *next);
}

void engine::finish() {
  if (!switcher_.shares_one_thread()) process_is_spent = true;
  heap::serves_this_thread = false;
  for (;;) switcher_.pass(*running_->seat, switcher_.host());
}

void engine::acquire_all_ends() {
  for (const auto& someone : threads_) acquire(&someone->life);
}

// The kernel would not give its id to the next thread, as the same seat would.
void engine::retire(thread& ended) {
  if (ended.id == 0 && ended.number != 0) switcher_.vacate(*ended.seat);
}

void engine::note_signal_mask() { signal_mask_ = running_->signal_mask = real_signal_mask(); }

void engine::apply_signal_mask(std::uint64_t mask) {
  if (mask == signal_mask_ || !switcher_.shares_one_thread()) return;
  if (has_pending_signal()) process_is_spent = true;
  set_real_signal_mask(signal_mask_ = mask);
}

// Whether a static is initialised in a schedule depends on what the process did before. So the
// steps of that are side steps: another thread may come between them, but they have no number, and
// a token that does not name them replays with them or without.
[[gnu::flatten, gnu::noinline]] move engine::reach(const intent& step) {
  thread& self = *running_;
  intend(self, step);
  const bool blocked = !self.can_run();
  const bool side_step =
      self.initialising > 0 && !blocked && !step.what->polls && self.side_steps < most_side_steps;

  if (step.what->hides_accesses) read_everything();
  if (!side_step) {
    watch_for_spinning(self);
    fingerprint_ = mix(fingerprint_, static_cast<unsigned>(step.what->code));
  }
  pass_turn(self, choose_next(side_step));

  absorb(static_cast<unsigned>(self.next.what->code));
  if (step.what->hides_accesses) read_everything();
  return conclude_wait(self, blocked);
}

// Unoptimised code calls every hook from the same place, so the depth of the call counts too.
void engine::intend(thread& self, const intent& step) {
  const auto& [what, on, ready, deadline, detail, by] = step;
  self.next = {what, on, ready, deadline, detail, by};  // In parts, as the hook has just stored it.
  if (!tells_events_) return;
  self.pending = {0, nullptr, &self.history};
  if (step.on == nullptr) return;
  const void* const caller =
      step.caller != nullptr ? step.caller : static_cast<const void* const*>(self.hook_frame)[1];
  const std::uint64_t depth = std::uintptr_t(self.outer_frame) - std::uintptr_t(self.hook_frame);
  const std::uint64_t site =
      (std::uintptr_t(caller) + (depth << 40)) * 31 + std::uintptr_t(step.on->address);
  self.pending = {mix(site + self.family, std::exchange(self.last_site, site)), step.on->address,
                  &step.on->history};
}

void engine::pass_turn(thread& self, const thread& next) {
  if (&next == &self) return;
  apply_signal_mask(next.signal_mask);
  switcher_.pass(*self.seat, *next.seat);
}

move engine::conclude_wait(thread& self, bool blocked) {
  const bool ready = self.can_run();
  const intent step = std::exchange(self.next, {.what = &goes_on});
  if (reporting() && blocked) self.shown = describe(step.what->waits, step.what->noun, step.on);
  if (ready || step.what == &quiet) {
    if (blocked) self.polls = 0;
    if (step.what == &quiet) settle_memory();
    trace_step(step.what->does, step.what->noun, step.on);
    return move::run;
  }
  if (self.resumed_by == move::spurious) {
    trace_step("wakes spuriously from", step.what->noun, step.on, line_kind::cause);
    return move::spurious;
  }
  if (self.resumed_by == move::expire) self.clock_reads = self.clock_reads_in_a_row = 0;
  rushed_ = rushed_ || (steps_ > setup_.fair_after && setup_.has(no_early_timeouts));
  time_passed_at_ = steps_;
  if (self.resumed_by == move::expire && !self.resumed_early) settle_memory();
  advance_to(step.deadline);
  if (step.on != nullptr) read(*step.on);
  if (self.resumed_early) {
    trace_step(step.on == nullptr ? "wakes before the others go on" : "times out early on",
               step.what->noun, step.on, line_kind::cause);
  } else {
    trace_step(step.on == nullptr ? step.what->does : "times out on", step.what->noun, step.on);
  }
  return move::expire;
}

void engine::enter(thread& next) {
  if (&next != running_) turn_began_ = steps_;
  running_ = &next;
  log_.running = next.number;
  next.last_step = steps_;
  next.yielded = next.was_ready = gives_way_ = false;
  next.overtaken = 0;
  step_is_local_ = true;
}

object& engine::object_at(const void* address) {
  object*& recent = recent_objects_[std::uintptr_t(address) * 0x9e3779b97f4a7c15ULL >> 59];
  if (recent == nullptr || recent->address != address) {
    recent = &objects_[address];
    recent->address = address;
  }
  return *recent;
}

void engine::read(const object& shared) {
  absorb(shared.history);
  step_is_local_ = false;
}

void engine::write_in_place(object& shared) {
  read(shared);
  shared.history = running_->history;
}

[[gnu::flatten]] void engine::write(object& shared) {
  write_in_place(shared);
  running_->reads_in_a_row = running_->clock_reads_in_a_row = running_->idle_polls = 0;
}

void engine::release(const void* edge) {
  sanitizer::release(edge);
  if (memory_) memory_->model.release(running_->number, edge);
}

void engine::acquire(const void* edge) {
  sanitizer::acquire(edge);
  if (memory_) memory_->model.acquire(running_->number, edge);
}

void engine::settle_memory() {
  if (!memory_ || setup_.has(sequential)) return;
  memory_->model.settle();
  state_ += mix(state_, 0);  // The same steps without this are another state.
}

void engine::advance_to(instant later) {
  write_in_place(clock_);
  now_ = std::max(now_, later);
}

instant engine::cpu_time() const {
  instant sum = 0;
  for (const auto& someone : threads_) sum += someone->cpu_time;
  return sum;
}

}  // namespace tidypool::scheduler
