#pragma once

#include <functional>
#include <string>

namespace tidypool::check {

/// How a subject departs from the plain contract of `check::executor`. It says so with a member:
///
///     static constexpr tidypool::check::contract contract{.fifo = true};
struct contract {
  // These four ask less of it.

  /// Only the thread that made the pool may submit; tasks do not.
  bool one_submitter = false;
  /// A task may wait beside an idle worker, but not while nothing runs.
  bool per_worker_queues = false;
  /// The destructor may drop tasks that have not started.
  bool destructor_drops = false;
  /// Idle workers may outlive the destructor.
  bool background_threads = false;

  // Each of the next eight is a promise, which reports name and `settings::ignore` takes.

  /// With one worker, tasks start in the order of their submits.
  bool fifo = false;
  /// No more than `workers` tasks run on workers at once.
  bool exact_workers = false;
  /// A task's exception does the pool no harm.
  bool tasks_may_throw = false;
  /// A task is destroyed before a wait that covers it returns.
  bool releases_tasks = false;
  /// Tasks are destroyed with no lock held.
  bool task_destructors_may_submit = false;
  /// Shutdown calls may come from several threads at once.
  bool shutdowns_may_overlap = false;
  /// `workers` may be up to 8, in place of 3.
  bool many_workers = false;
  /// If a thread cannot be made, the constructor or the operation throws, or the submit is refused,
  /// and no promise breaks.
  bool survives_failed_starts = false;

  // These three ask less of it too, by making something its callers' duty.

  /// Only the thread that made the pool may wait for it or shut it down.
  bool owner_waits = false;
  /// Nobody submits during or after a shutdown.
  bool no_submit_after_shutdown = false;
  /// Tasks do not submit once the destructor has begun.
  bool no_subtasks_in_destructor = false;
};

/// One of a subject's `operations()`, such as a resize. Any thread outside the pool may call it at
/// any time before a shutdown or the destructor, and it excuses no promise. It may block until the
/// running tasks end, and may change the number of workers to any above 0.
struct operation {
  std::string name;
  std::function<void()> call;
  /// Once it has returned, the pool again runs `workers` tasks at once, and is held to that.
  bool keeps_workers = false;
};

}  // namespace tidypool::check
