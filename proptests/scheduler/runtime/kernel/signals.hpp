#pragma once

// A schedule's signals, of which the kernel knows nothing. A thread takes its signals at the
// scheduling point that it is at, so when a signal comes is a matter of when its sender runs.

#include <csignal>
#include <optional>
#include <vector>

#include "proptests/scheduler/runtime/thread.hpp"

namespace tidypool::scheduler {

class engine;

constexpr bool is_signal(long number) { return number >= 1 && number <= 64; }
constexpr signal_set only(int number) { return signal_set{1} << (number - 1); }

/// Those that an instruction raises, and `abort`.
inline constexpr signal_set fault_signals =
    only(SIGSEGV) | only(SIGBUS) | only(SIGILL) | only(SIGFPE) | only(SIGABRT) | only(SIGTRAP);

/// From the kernel's set or from libc's, which begins with it.
signal_set set_at(const void*);
/// "SIGUSR1"
std::string name_of_signal(int number);

class signal_table {
 public:
  explicit signal_table(engine& owner) : engine_(owner) {}

  // Of the real process.

  /// Notes each action as the program's, and blocks all real signals but those that a thread brings
  /// on itself.
  static void take_over();
  static signal_set held_back();
  /// The mask that it found.
  static signal_set first_mask();
  /// Makes the program's actions and a thread's mask real, for code that leaves the scheduler.
  static void hand_back(signal_set mask, bool with_handlers);
  /// Undoes that without handlers, as when exec has failed.
  static void take_back();
  [[noreturn]] static void die_of(int number);

  static const struct sigaction& action_of(int number);
  static bool is_ignored(int number);
  static bool is_lethal(int number);
  /// Whether the schedule has set any, other than for faults.
  static bool has_handlers();

  // Of the schedule.

  void set_action(int number, const struct sigaction&);
  void set_mask(signal_set);
  /// To that thread, or if it is null to the process.
  void send(thread* to, const siginfo_t&);
  /// Sends on what other processes have really sent.
  void collect_real();

  /// Whether another such signal from that timer would only be merged with one that is pending.
  bool is_pending(int number, int timer) const;
  /// What is blocked and pending, for the thread or the process.
  signal_set blocked_and_pending();
  bool has_one_for(const thread&, signal_set among) const;
  /// Takes a signal for the running thread, the lowest first.
  std::optional<siginfo_t> take(signal_set among);
  /// Makes each signalfd readable or not.
  void update_descriptors();

  /// Runs the handlers that are due in the running thread.
  resumption run_handlers();
  /// The same, between two steps.
  void attend();
  /// Runs the program's handler for a fault, if it has one.
  bool handle_fault(siginfo_t&, void* context);
  /// A choice: whether the signal came just before the running thread's wait, and not in it.
  bool comes_before_the_wait();

  void on_start(thread&);
  void on_end(thread&);
  void after_fork();

 private:
  struct pending_signal {
    siginfo_t info;
    thread* target;  // Null while every thread blocks it.
    bool is_for_the_process;

    bool is_for(const thread& one, signal_set among) const {
      return (among & only(info.si_signo)) != 0 && (target == nullptr || target == &one);
    }
  };

  void aim(pending_signal&);
  void pass_on(const thread& from, signal_set);
  void run_handler(siginfo_t&, void* context);
  [[noreturn]] void kill_the_process(int number);

  engine& engine_;
  std::vector<pending_signal> pending_;
  /// Stands for the actions and all that is pending.
  object shared_;
};

/// A mask that holds for one wait, as in sigsuspend and ppoll. A null one changes nothing.
class mask_for_a_wait {
 public:
  explicit mask_for_a_wait(const void* mask);
  mask_for_a_wait(const mask_for_a_wait&) = delete;
  mask_for_a_wait& operator=(const mask_for_a_wait&) = delete;
  ~mask_for_a_wait();

 private:
  std::optional<signal_set> before_;
};

}  // namespace tidypool::scheduler
