#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "proptests/scheduler/runtime/choice.hpp"
#include "proptests/scheduler/runtime/clocks.hpp"
#include "proptests/scheduler/runtime/descriptors.hpp"
#include "proptests/scheduler/runtime/fairness.hpp"
#include "proptests/scheduler/runtime/kernel/dispatch.hpp"
#include "proptests/scheduler/runtime/kernel/family.hpp"
#include "proptests/scheduler/runtime/kernel/signals.hpp"
#include "proptests/scheduler/runtime/kernel/timers.hpp"
#include "proptests/scheduler/runtime/memory/memory.hpp"
#include "proptests/scheduler/runtime/object_table.hpp"
#include "proptests/scheduler/runtime/run_log.hpp"
#include "proptests/scheduler/runtime/sanitizer.hpp"
#include "proptests/scheduler/runtime/setup.hpp"
#include "proptests/scheduler/runtime/step_recorder.hpp"
#include "proptests/scheduler/runtime/switcher.hpp"
#include "proptests/scheduler/runtime/thread.hpp"
#include "proptests/scheduler/runtime/tracer.hpp"
#include "proptests/scheduler/runtime/virtual_clock.hpp"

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

  const setup& settings() const { return setup_; }
  run_log& log() { return log_; }
  thread& running() const { return *running_; }
  std::span<thread* const> live() const { return live_; }
  /// By number.
  std::span<const std::unique_ptr<thread>> threads() const { return threads_; }
  std::uint64_t steps() const { return steps_; }

  // The rest is for the running thread. First the lives of threads, in engine.cpp.

  thread* find(pthread_t);
  /// By its id in the kernel, among those that are live.
  thread* find_by_id(pid_t);
  /// A `stack_size` of 0 is the usual one. Null if the system has no thread to give.
  thread* spawn(void* (*routine)(void*), void* argument, std::size_t stack_size);
  void begin(thread& self);
  /// Hands the turn on for good.
  void end(thread& self);
  /// The thread has ended and is joined or detached, so its id may be used again.
  void retire(thread&);
  void rename(thread&, std::string_view);
  bool shares_one_thread() const { return switcher_.shares_one_thread(); }
  /// In the child of a fork. The other threads are gone, and keep whatever they held.
  void go_on_alone(const std::shared_ptr<chooser>&);
  /// Takes in what other processes have done.
  void hear_from_others();
  unsigned hearings() const { return hearings_; }

  // Steps and choices, in turns.cpp.

  /// A scheduling point: returns when the step is to be taken, or when its wait has ended
  /// otherwise.
  wait_end reach(const intent&);
  /// Before a plain access. If the step is `on` an object, or a token says so, another thread may
  /// run.
  [[gnu::noinline]] void offer_turn(const intent&);
  void count_as_steps(std::uint64_t count) { steps_ += count; }
  /// A choice among the threads that are `eligible`. Null if there is none.
  thread* pick_waiter(const std::function<bool(const thread&)>& eligible);
  /// Ends another thread's wait, which takes this step instead.
  void resume(thread& waiter, const intent&);
  /// Has a thread attend to a signal or a cancellation before its next step.
  void interrupt(thread&);
  /// Whether all who can run seem to be waiting for that time.
  bool spinners_await(instant deadline) const { return fairness_.spinners_await(deadline); }
  bool spins(const thread& someone) const { return fairness_.spins(someone); }
  /// A choice of a value below `count`.
  std::uint64_t ask(topic, std::uint64_t count, bool preempts);
  /// A choice that a schedule has only once, and that counts as a preemption. It moves no other
  /// choice's site and leaves the fingerprint alone, so it may come sooner or later in a replay.
  /// The strategy may put it off.
  std::optional<bool> ask_to_reuse_blocks();

  // What the current step depends on: see `footprint`.

  void read(object& shared) { recorder_.note(touch::reads, shared); }
  void write(object& shared) {
    recorder_.note(touch::writes, shared);
    running_->pace.note_progress();
    running_->clock.reads_in_a_row = 0;
  }
  /// A write that leaves the thread no further on than it was.
  void write_in_place(object& shared) { recorder_.note(touch::rewrites, shared); }
  void read_everything() { recorder_.note_partial(); }
  void note_stored(std::uint64_t value) { recorder_.note_stored(value); }
  void note_freed(const void* start, std::size_t size) { recorder_.note_freed(start, size); }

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

  // The ways for a schedule to end early.

  /// As a pass, with every thread left where it is.
  [[noreturn, gnu::noinline]] void finish();
  /// The `deed` heads the running thread's stack. If it is empty, no one thread is to blame.
  [[noreturn, gnu::noinline]] void fail(std::string_view broken, std::string_view message,
                                        std::string_view deed = "fails here");
  [[noreturn]] void give_up(reason why, std::string_view message) {
    stop(ending::undecided, message, why);
  }
  [[noreturn, gnu::noinline]] void stop(ending, std::string_view message, reason);

  object_table objects{*this};
  virtual_clock clock{*this};
  tracer trace;
  descriptor_table descriptors;
  signal_table signals{*this};
  timer_table timers{*this};
  scheduler::family family{*this};

  /// Told of each block that the program frees.
  std::function<void(const void* block, std::size_t size)> on_free;

  // Set through body.hpp.
  bool starts_may_fail = false;
  unsigned failed_starts = 0;
  std::function<void()> after_each_step;
  std::function<void(bool deadlock)> on_quiet;

 private:
  [[gnu::noinline]] void make_memory() { memory_ = std::make_unique<scheduler::memory>(*this); }

  // turns.cpp
  void intend(thread& self, const intent&);
  thread& choose_next(bool side_step = false);
  void list_options();
  option& add_option(const thread&, move);
  const option& decide(bool side_step);
  bool count_step();
  void record(const choice&);
  thread& hand_turn_to(const option&);
  void enter(thread&);
  void pass_turn(thread& self, const thread& next);
  wait_end conclude_wait(thread&, bool blocked);
  [[gnu::noinline]] wait_end attend_to_interruption(thread&);
  [[gnu::noinline]] void tick();

  const setup& setup_;
  chooser* chooser_;
  switcher& switcher_;
  run_log& log_;

  std::vector<std::unique_ptr<thread>> threads_;
  std::vector<thread*> live_;
  thread* running_ = nullptr;
  std::unique_ptr<scheduler::memory> memory_;
  object settling_;
  unsigned hearings_ = 0;

  step_recorder recorder_{chooser_->wants()};
  scheduler::fairness fairness_{*this};
  menu menu_;
  std::uint64_t steps_ = 0;
  std::uint64_t minor_steps_ = 0;
  std::uint64_t fingerprint_ = 0;
  /// The step and fingerprint that the token of an endless schedule holds.
  std::pair<std::uint64_t, std::uint64_t> last_choice_;
};

/// A program that has this decides what pthread_create does outside a schedule.
[[gnu::weak, gnu::visibility("hidden")]] extern int (*const start_outside_a_schedule)(
    pthread_t*, const pthread_attr_t*, void* (*)(void*), void*);

/// Set while a thread of a schedule runs the program's code. Otherwise hooks call the real thing.
[[gnu::tls_model("initial-exec")]] inline constinit thread_local thread* controlled = nullptr;

inline thread* suspend_control() {
  if (controlled == nullptr) return nullptr;
  *controlled->gate = 0;
  sanitizer::look_away();
  return std::exchange(controlled, nullptr);
}

inline void resume_control(thread* suspended) {
  if (suspended == nullptr) return;
  controlled = suspended;
  sanitizer::look();
  *suspended->gate = 1;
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
