#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "proptests/scheduler/engine/choice.hpp"
#include "proptests/scheduler/engine/ledger.hpp"
#include "proptests/scheduler/engine/sanitizer.hpp"
#include "proptests/scheduler/engine/switcher.hpp"
#include "proptests/scheduler/engine/thread.hpp"

namespace tidypool::scheduler {

/// Runs one thread at a time. A step is all that a thread does from one scheduling point to its
/// next. A schedule that fails cannot be unwound, so the engine then ends the process.
class engine {
 public:
  struct setup {
    std::uint64_t step_limit;
    bool fibers;
    /// Write the trace.
    bool reporting;
    /// At a failure, trap, and then return from `run` with the threads left asleep.
    bool debugging;
  };

  engine(const setup&, chooser&, ledger&);
  engine(const engine&) = delete;
  engine& operator=(const engine&) = delete;

  /// The engine of this process, if it has one.
  static inline engine* active = nullptr;

  /// Runs one schedule.
  void run(void* (*body)(void*), void* argument);

  // The rest is for the running thread.

  thread& running() { return *running_; }
  std::span<thread* const> live() const { return live_; }
  thread* find(pthread_t);
  thread& spawn(void* (*routine)(void*), void* argument);

  /// A scheduling point: returns when the step is to be taken. Any answer but `run` means that it
  /// is still not ready, and the wait has ended all the same.
  move reach(const intent&);
  /// One of the threads that are about to take that step on that object, or null.
  thread* pick_waiter(const action&, const object&);

  object& object_at(const void* address) { return objects_[address]; }
  /// Says what the current step depends on. Steps are independent unless one writes an object that
  /// the other reads or writes.
  void read(const object&);
  void write(object&);

  instant now() { return read(clock_), now_; }
  void advance_to(instant);

  std::function<void()> after_each_step;
  std::function<void(bool deadlock)> on_quiet;
  /// A step that is ready when no other is.
  static constexpr action quiet{.waits = "waits for quiet", .hides_accesses = true};

  bool reporting() const { return setup_.reporting; }
  void trace(const thread&, line_kind, std::string_view);
  /// Adds a step of the running thread to the trace.
  void trace_step(std::string_view does, std::string_view noun = {}, object* = nullptr);
  void rename(thread&, std::string_view);

  ledger& record() { return ledger_; }
  [[noreturn]] void fail(std::string_view broken, std::string_view message);
  [[noreturn]] void stop(ending, std::string_view message);

 private:
  unsigned live_through(unsigned seat);
  void enter(thread&);
  void absorb(std::uint64_t fact);
  void watch_for_spinning(thread&);
  move conclude_wait(thread&, bool blocked);

  thread& choose_next();
  void list_options();
  std::size_t weigh_options();
  option decide(std::size_t usual);

  std::string describe(std::string_view verb, std::string_view noun, object*);
  std::string describe_wait(const thread&);
  [[noreturn]] void fail_as_deadlock();

  setup setup_;
  chooser& chooser_;
  ledger& ledger_;
  std::unique_ptr<switcher> switcher_;

  // Each schedule starts these afresh.
  std::deque<thread> threads_;
  std::vector<thread*> live_;
  thread* running_ = nullptr;
  std::unordered_map<const void*, object> objects_;
  std::map<std::string_view, unsigned> objects_named_;
  object clock_;
  instant now_ = 0;
  std::uint64_t steps_ = 0;
  std::uint64_t turn_began_ = 0;
  std::uint64_t fingerprint_ = 0;
  std::uint64_t state_ = 0;  // The sum of the threads' histories.
  bool step_is_local_ = false;
  std::vector<option> options_;
};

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
  entry() : self_(suspend_control()) {}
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
class excursion {
 public:
  explicit excursion(thread& self) { resume_control(&self); }
  excursion(const excursion&) = delete;
  excursion& operator=(const excursion&) = delete;
  ~excursion() { suspend_control(); }
};

}  // namespace tidypool::scheduler
