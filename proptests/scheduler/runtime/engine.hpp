#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "proptests/scheduler/runtime/choice.hpp"
#include "proptests/scheduler/runtime/clocks.hpp"
#include "proptests/scheduler/runtime/descriptors.hpp"
#include "proptests/scheduler/runtime/memory/memory.hpp"
#include "proptests/scheduler/runtime/run_log.hpp"
#include "proptests/scheduler/runtime/sanitizer.hpp"
#include "proptests/scheduler/runtime/setup.hpp"
#include "proptests/scheduler/runtime/switcher.hpp"
#include "proptests/scheduler/runtime/thread.hpp"

namespace tidypool::scheduler {

/// One schedule, which runs one thread at a time. A step is all that a thread does from one
/// scheduling point to its next. A schedule that fails cannot be unwound, so the engine then ends
/// the process. A step is flattened into one function, so what it seldom calls is `noinline`.
class engine {
 public:
  engine(const setup&, chooser&, switcher&, run_log&);
  engine(const engine&) = delete;
  engine& operator=(const engine&) = delete;

  /// The schedule that this process is running, if any.
  static inline engine* active = nullptr;

  void run(void* (*body)(void*), void* argument);

  // The rest is for the running thread.

  const setup& settings() const { return setup_; }
  thread& running() { return *running_; }
  std::span<thread* const> live() const { return live_; }
  thread* find(pthread_t);
  /// A `stack_size` of 0 is the usual one.
  thread& spawn(void* (*routine)(void*), void* argument, std::size_t stack_size);
  void begin(thread& self);
  /// Hands the turn on for good.
  void end(thread& self);
  /// Ends the schedule as a pass, and leaves every thread where it is.
  [[noreturn, gnu::noinline]] void finish();
  void acquire_all_ends();
  /// The thread has ended and is joined or detached, so its id may be used again.
  void retire(thread&);
  void note_signal_mask();

  /// A scheduling point: returns when the step is to be taken. Any answer but `run` means that it
  /// is still not ready, and the wait has ended all the same.
  move reach(const intent&);
  /// Before a plain access. If the step is `on` an object, or a token says so, another thread may
  /// run.
  [[gnu::noinline]] void offer_turn(const intent&);
  void count_as_steps(std::uint64_t count) { steps_ += count; }
  /// One of the threads that are about to take that step on that object, or null.
  thread* pick_waiter(const action&, const object&,
                      const std::function<bool(const thread&)>& eligible = nullptr);
  /// A choice of a value below `count`.
  std::uint64_t ask(move kind, std::uint64_t count, bool preempts);

  object& object_at(const void* address);
  /// Says what the current step depends on. Steps are independent unless one writes an object that
  /// the other reads or writes.
  void read(const object&);
  void write(object&);
  /// A write that leaves the thread no further on than it was.
  void write_in_place(object&);
  void read_everything() { read({.history = state_}); }

  /// All that the running thread has done happens before whatever follows an `acquire` of the edge.
  void release(const void* edge);
  void acquire(const void* edge);

  scheduler::memory& memory() {
    if (!memory_) make_memory();
    return *memory_;
  }
  /// Null until instrumented code has run. What came before that leaves nothing to order.
  scheduler::memory* known_memory() { return memory_.get(); }
  /// Every store so far reaches every thread.
  [[gnu::noinline]] void settle_memory();

  /// The record of an object that is about to be used. It fails the schedule if that is freed.
  object& use(const void* address, primitive);
  /// Says that a lock now has a holder, or has none any more.
  void hold(object& lock) { held_.push_back(&lock); }
  void let_go(object& lock);
  /// Fails the schedule if an object in the range is held or waited on.
  void check_unused(const void* start, std::size_t size, std::string_view fate);
  /// A new object is at the record's address.
  void renew(object&, primitive);

  instant now() { return read(clock_), now_; }
  void advance_to(instant);
  /// How far the running thread's look at the clock may move it.
  instant time_to_spare();
  instant earliest_deadline() const;
  instant cpu_time() const;

  descriptor_table descriptors;
  bool starts_may_fail = false;
  unsigned failed_starts = 0;
  std::function<void()> after_each_step;
  std::function<void(bool deadlock)> on_quiet;
  /// A step that is ready when no other is.
  static constexpr action quiet{
      .code = op::quiet, .waits = "waits for quiet", .hides_accesses = true};

  bool reporting() const { return setup_.steps_to_trace > 0; }
  [[gnu::noinline]] void trace(const thread&, line_kind, std::string_view);
  /// Adds a step of the running thread to the trace.
  void trace_step(std::string_view does, std::string_view noun = {}, object* target = nullptr,
                  line_kind kind = line_kind::step) {
    if (reporting() && !does.empty()) write_step(does, noun, target, kind);
  }
  /// Adds the running thread's stack, from the instruction that a signal has interrupted.
  void trace_crash();
  void rename(thread&, std::string_view);
  void write_line(line_kind, unsigned thread, unsigned stack, std::string_view);
  /// Its number in the trace, or 0. The middle of a long schedule has none, unless `always`.
  unsigned stack_of(const thread&, bool always = false);
  [[gnu::noinline]] std::string describe(std::string_view verb, std::string_view noun, object*,
                                         const thread* user = nullptr);

  run_log& log() { return log_; }
  std::size_t threads_started() const { return threads_.size(); }
  /// The `deed` heads the running thread's stack. If it is empty, no one thread is to blame.
  [[noreturn, gnu::noinline]] void fail(std::string_view broken, std::string_view message,
                                        std::string_view deed = "fails here");
  [[noreturn, gnu::noinline]] void stop(ending, std::string_view message);

 private:
  [[gnu::noinline]] void make_memory() { memory_ = std::make_unique<scheduler::memory>(*this); }
  void enter(thread&);
  void intend(thread& self, const intent&);
  void pass_turn(thread& self, const thread& next);
  void apply_signal_mask(std::uint64_t);
  void absorb(std::uint64_t fact) {
    const std::uint64_t before = running_->history;
    state_ += (running_->history = mix(before, fact)) - before;
  }
  move conclude_wait(thread&, bool blocked);

  // turns.cpp
  void watch_for_spinning(thread&);
  thread& choose_next(bool side_step = false);
  thread& hand_turn_to(const option&);
  option& add_option(const thread&, move);
  void list_options();
  std::size_t weigh_options();
  std::size_t drop_early_timeouts(std::size_t usual);
  std::optional<std::size_t> overdue_option() const;
  bool spinners_await(instant deadline) const;
  const option& decide(std::size_t usual, bool side_step);
  bool count_step();
  void record(const choice&);

  // hangs.cpp
  [[gnu::noinline]] bool comes_unstuck();
  bool outside_answers(const thread& waiter, instant within);
  [[gnu::noinline]] void fail_at_a_cycle();
  [[noreturn, gnu::noinline]] void stop_as_too_long();
  bool goes_round(const thread&) const;

  // trace.cpp
  unsigned number_of_stack(const std::vector<const void*>& calls);
  [[gnu::noinline]] void write_step(std::string_view does, std::string_view noun, object*,
                                    line_kind);
  [[gnu::noinline]] void trace_switch(const thread& next);
  std::string describe_wait(const thread&);

  const setup& setup_;
  chooser& chooser_;
  switcher& switcher_;
  run_log& log_;
  const bool tells_events_ = chooser_.reads_events();

  std::vector<std::unique_ptr<thread>> threads_;
  std::vector<thread*> live_;
  thread* running_ = nullptr;
  std::unordered_map<const void*, object> objects_;
  std::array<object*, 32> recent_objects_{};
  std::vector<object*> held_;
  std::unique_ptr<scheduler::memory> memory_;
  std::map<std::string, unsigned> objects_named_;
  std::map<std::vector<const void*>, unsigned> stacks_;
  std::uint64_t signal_mask_;  // The one that the kernel has.

  object clock_;
  instant now_ = 0;
  std::uint64_t time_passed_at_ = 0;
  bool rushed_ = false;  // A wait timed out early, though early_timeouts is off.

  std::uint64_t steps_ = 0;
  std::uint64_t minor_steps_ = 0;
  std::uint64_t turn_began_ = 0;
  std::uint64_t long_turns_ = 0;
  std::uint64_t fingerprint_ = 0;
  /// The step and fingerprint that the token of an endless schedule holds.
  std::pair<std::uint64_t, std::uint64_t> landmark_;
  std::uint64_t state_ = 0;  // The sum of the threads' histories.
  bool step_is_local_ = false;
  bool gives_way_ = false;  // The running thread does so of its own accord.
  std::vector<option> options_;
  std::optional<std::size_t> runs_on_;
};

/// A program that has this decides what pthread_create does outside a schedule.
[[gnu::weak, gnu::visibility("hidden")]] extern int (*const start_outside_a_schedule)(
    pthread_t*, const pthread_attr_t*, void* (*)(void*), void*);

/// Set while a thread of a schedule runs the program's code. Otherwise hooks call the real thing.
[[gnu::tls_model("initial-exec")]] inline constinit thread_local thread* controlled = nullptr;

inline thread* suspend_control() {
  if (controlled != nullptr) sanitizer::look_away();
  return std::exchange(controlled, nullptr);
}

inline void resume_control(thread* suspended) {
  if (suspended == nullptr) return;
  controlled = suspended;
  sanitizer::look();
}

/// A hook's way into the engine. It is false for a thread that is not under control.
class entry {
 public:
  [[gnu::always_inline]] entry() : self_(suspend_control()) {
    if (self_ != nullptr) self_->hook_frame = __builtin_frame_address(0);
  }
  entry(const entry&) = delete;
  entry& operator=(const entry&) = delete;
  ~entry() { resume_control(self_); }

  explicit operator bool() const { return self_ != nullptr; }
  engine* operator->() const { return engine::active; }
  thread& self() const { return *self_; }

 private:
  thread* self_;
};

/// The way back out, to run some of the program's code.
class program_code {
 public:
  explicit program_code(thread& self) : hook_frame_(self.hook_frame) { resume_control(&self); }
  program_code(const program_code&) = delete;
  program_code& operator=(const program_code&) = delete;
  ~program_code() {
    if (thread* const self = suspend_control()) self->hook_frame = hook_frame_;
  }

 private:
  const void* hook_frame_;
};

}  // namespace tidypool::scheduler
