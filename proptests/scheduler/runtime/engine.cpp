// The lives of a schedule and of its threads. Who goes next is in turns.cpp.

#include "proptests/scheduler/runtime/engine.hpp"

#include <semaphore.h>
#include <unistd.h>
#include <algorithm>
#include <cfenv>
#include <csignal>
#include <system_error>

#include "proptests/scheduler/runtime/hangs.hpp"
#include "proptests/scheduler/runtime/heap.hpp"
#include "proptests/scheduler/runtime/memory/library_calls.hpp"
#include "proptests/scheduler/runtime/real.hpp"

namespace tidypool::scheduler {
namespace {

constexpr std::size_t most_threads = 60'000;
constexpr std::size_t usual_threads = 8;

bool sees_plain_memory() { return is_built_for_memory() || sanitizer::watches_threads(); }

}  // namespace

engine::engine(const setup& chosen, chooser& strategy, switcher& seats, run_log& log)
    : trace(*this, chosen), setup_(chosen), chooser_(&strategy), switcher_(seats), log_(log) {
  threads_.reserve(usual_threads);
  live_.reserve(usual_threads);
  menu_.options.reserve(usual_threads);
  log_.steps = log_.fingerprint = log_.settled = 0;
  log_.read_clock = false;
  log_.watched = log_.steps_of_spinning = 0;
  log_.waited_outside = 0;
  log_.take_long_step();
  log_.choices.clear();
}

void engine::run(void* (*body)(void*), void* argument) {
  active = this;
  thread* const first = spawn(body, argument, 0);
  if (first == nullptr) give_up(reason::resources, "the system has no more threads");
  if (family::exists()) {
    descriptors.inherit();
    clock.catch_up(family::record->now);
  }
  enter(*first);
  switcher_.pass(switcher_.host(), *running_->seat);
  family.see_others_out();
  descriptors.reset_connections();
  active = nullptr;
}

thread* engine::find(pthread_t handle) {
  for (thread* someone : live_) {
    if (someone->handle == handle) return someone;
  }
  const auto newest = std::find_if(threads_.rbegin(), threads_.rend(), [&](const auto& someone) {
    return someone->handle == handle || someone->alias == handle;
  });
  return newest == threads_.rend() ? nullptr : newest->get();
}

thread* engine::find_by_id(pid_t id) {
  const auto found = std::ranges::find_if(live_, [&](const thread* someone) {
    return (someone->number == 0 ? getpid() : someone->seat->id) == id;
  });
  return found == live_.end() ? nullptr : *found;
}

thread* engine::spawn(void* (*routine)(void*), void* argument, std::size_t stack_size) {
  if (threads_.size() == most_threads) {
    give_up(reason::resources, "one schedule starts more than 60,000 threads");
  }
  thread& child = *threads_.emplace_back(std::make_unique<thread>());
  child.number = static_cast<std::uint16_t>(threads_.size() - 1);
  child.routine = routine;
  child.argument = argument;
  child.life.owner = &child;
  child.next = {.what = &goes_on};
  child.pace.last_step = steps_;
  try {
    child.seat =
        &switcher_.start(child, stack_size != 0 ? stack_size : switcher_.usual_stack_size());
  } catch (const std::system_error&) {
    threads_.pop_back();
    return nullptr;
  }
  if (switcher_.shares_one_thread()) child.gate = &dispatch::shared_gate;
  fegetmode(&child.float_modes);
  child.float_exceptions = std::fetestexcept(FE_ALL_EXCEPT);
  child.signals.mask = running_ != nullptr ? running_->signals.mask : signal_table::first_mask();
  if (running_ != nullptr) child.cores = running_->cores;
  recorder_.name_family(child);
  if (running_ != nullptr) {
    log_.saw_second_thread = true;
    log_.most_threads = std::max<std::uint64_t>(log_.most_threads, threads_.size());
    if (!sees_plain_memory()) log_.unseen.note(unseen_log::plain_memory);
    if (!dispatch::is_on()) log_.unseen.note(unseen_log::inner_calls);
    write(child.life);
    recorder_.note_enabled(child);
    release(&child.life);
  }
  child.handle = child.seat->handle;
  if (memory_ && child.seat->stack != nullptr)
    memory_->forget(child.seat->stack, child.seat->stack_size);
  trace.forget(child.seat->stack, child.seat->stack_size);
  live_.push_back(&child);
  if (trace.is_on()) trace.add(child, line_kind::name, {});
  return &child;
}

void engine::begin(thread& self) {
  heap::serves_this_thread = true;
  acquire(&self.life);
  if (self.start_edge != nullptr) acquire(self.start_edge);
  sanitizer::vary_its_count(fingerprint_);
  fesetmode(&self.float_modes);
  if (std::fetestexcept(FE_ALL_EXCEPT) != self.float_exceptions) {
    std::feclearexcept(FE_ALL_EXCEPT);
    fesetexcept(self.float_exceptions);
  }
  if (!switcher_.shares_one_thread()) {
    set_real_signal_mask(signal_table::held_back());
    dispatch::guard_with(self.gate);
  }
}

[[gnu::flatten]] void engine::end(thread& self) {
  self.hook_frame = nullptr;
  if (self.is_interrupted) signals.attend();
  const bool is_last = self.number == 0 && setup_.has(background_threads);
  if (is_last && live_.size() > 1) reach({.what = &ends_all});
  release(&self.life);
  trace.step("ends");
  write(self.life);
  for (object* lock : objects.held()) {
    if (lock->owner == &self) write(*lock);  // A robust mutex can now be had.
  }
  self.life.owner = nullptr;
  std::erase(live_, &self);
  signals.on_end(self);
  if (is_last) fail_at_a_cycle(*this);
  if (!self.joinable) retire(self);

  seat* next = &switcher_.host();
  if (live_.empty() && !is_last) chooser_->end(recorder_.done());
  if (!is_last && !live_.empty()) {
    recorder_.name_event(self);
    next = choose_next().seat;
  } else if (family::is_follower()) {
    family.exit_as_follower(0);
  }
  heap::serves_this_thread = false;
  switcher_.leave(*self.seat, *next);
}

// The kernel would not give its id to the next thread, as the same seat would. But each seat is a
// real thread, and in the end the kernel's ids come round too.
void engine::retire(thread& ended) {
  constexpr std::size_t threads_with_own_ids = 1'000;
  const bool keeps_its_id = ended.id != 0 && ended.number < threads_with_own_ids;
  if (!keeps_its_id && ended.number != 0) switcher_.vacate(*ended.seat);
}

void engine::rename(thread& someone, std::string_view name) {
  someone.name = name;
  trace.add(someone, line_kind::name, name);
}

void engine::go_on_alone(const std::shared_ptr<chooser>& strategy) {
  thread& self = *running_;
  chooser_ = strategy.get();
  live_ = {&self};
  after_each_step = nullptr;
  on_quiet = nullptr;
  switcher_.keep_only(*self.seat);
  self.seat->id = getpid();
  self.is_interrupted = false;
  signals.after_fork();
  timers.after_fork();
  dispatch::guard_with(self.gate);
}

void engine::hear_from_others() {
  ++hearings_;
  signals.collect_real();
  for (const thread* someone : live_) {
    object* const awaited = someone->next.on;
    if (awaited == nullptr || awaited->is != primitive::semaphore) continue;
    int value = 0;
    sem_getvalue(static_cast<sem_t*>(const_cast<void*>(awaited->address)), &value);
    awaited->count = static_cast<unsigned>(value);
  }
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
  read_everything();
  write_in_place(settling_);  // The same steps without this lead to another state.
}

void engine::finish() {
  if (family::is_follower()) family.exit_as_follower(0);
  if (!switcher_.shares_one_thread()) process_is_spent = true;
  heap::serves_this_thread = false;
  for (;;) switcher_.pass(*running_->seat, switcher_.host());
}

void engine::fail(std::string_view broken, std::string_view message, std::string_view deed) {
  if (clock.was_rushed() && (broken != "deadlock" || log_.broken.size > 0)) {
    log_.broken.clear();
    log_.is_unexplained = false;
    log_.advice.add(advice::raise_step_limit);
    give_up(reason::step_limit,
            "a schedule failed, but only after it had run so long that time was made to pass. It "
            "said: " +
                std::string(message));
  }
  if (clock.has_stood_still() && (broken == "assertion" || broken == "exit_status") &&
      log_.broken.size == 0) {
    log_.is_unexplained = false;
    give_up(reason::out_of_sight,
            "a schedule failed, but only after a long computation, during which no time passed "
            "and so a short wait could not end. It said: " +
                std::string(message));
  }
  if (!deed.empty()) trace.add(*running_, line_kind::failure, deed);
  log_.add_broken(broken);
  stop(ending::failed, message, reason::none);
}

void engine::stop(ending how, std::string_view message, reason why) {
  log_.conclude(how, message, why);
  const std::uint64_t lately = steps_ - std::min(steps_, setup_.step_limit / 4);
  if (trace.is_on()) trace.on_stop(how == ending::too_long ? lately : UINT64_MAX);
  descriptors.reset_connections();
  family.share_verdict();
  if (setup_.debugging) {
    std::raise(SIGTRAP);
    switcher_.pass(*running_->seat, switcher_.host());
  }
  end_process();
}

}  // namespace tidypool::scheduler
