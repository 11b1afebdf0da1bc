#pragma once

// Turns the calls of any executor in this process, and the runs of its tasks, into a history.

#include "proptests/pools/executor/environment.hpp"
#include "proptests/pools/executor/executor.hpp"

namespace tidypool::harness {

/// Any thread may call any member, tasks and hooks too. Tasks have small numbers, each used once.
class recorder {
 public:
  struct task_state {
    history::id runner = history::nobody;
    bool accepted = false;
    bool ended = false;
  };

  struct thread_state {
    int open_calls = 0;
    std::optional<task> outermost{};  // The running task that its interrupt flag belongs to.
  };

  recorder(executor& pool, environment& where, history::settings judging)
      : pool_(pool), where_(where), judging_(std::move(judging)) {}

  /// Has the executor take the step, and shows it in the log and in a report.
  result perform(const step&);
  /// Logs whatever `make` does as this call.
  result logged(const step& call, const std::function<reply()>& make);
  /// Logs the destructor as `how`, inside a wait for termination. So it may accept a task's own
  /// submit to the last, and if it hangs, the pool has failed to terminate. `last` may add to the
  /// log before the destructor is seen to return.
  void destroy(const work& last, op how = op::shutdown);

  /// Whether the task has a worker's thread to itself, and not a caller's.
  bool started(task);
  void ended(task);

  /// A copy of the log so far.
  history::record history();
  /// Fails the run if the log breaks a promise. `at_rest` says that nothing more can happen.
  history::judgement judge(bool at_rest);
  /// Fails the run for those that are not waived.
  void report(std::vector<history::finding>);
  const history::settings& judging() const { return judging_; }

  // These are for use inside `environment::exclusively`.
  history::record log;  // Tasks that are dropped or handed back stand here by the executor's ids.
  std::vector<task_state> tasks;
  bool closing = false;  // A shutdown or the destructor has been called.
  thread_state& this_thread();
  bool has_open_call() const { return std::ranges::any_of(threads_, &thread_state::open_calls); }

 private:
  void open(const step& call);
  result close(const step& call, const reply&);

  executor& pool_;
  environment& where_;
  const history::settings judging_;
  std::vector<thread_state> threads_;
};

}  // namespace tidypool::harness
