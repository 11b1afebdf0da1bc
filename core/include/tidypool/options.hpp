#pragma once

#include <exception>
#include <optional>
#include <string>
#include <tidypool/detail/sizes.hpp>
#include <tidypool/detail/thread_factory.hpp>
#include <tidypool/task.hpp>
#include <tidypool/timeout.hpp>
#include <variant>

namespace tidypool {

// What a running pool does with a task when it has no room and cannot grow.
enum class reject_policy { abort, caller_runs, discard, discard_oldest, block };

// Every member has an initializer, so that -Wextra lets designated initializers leave any out.
struct options {
  // Workers that stay when idle. Up to this many, each task starts a new one. The default is the
  // number of cores that this thread's affinity mask and the process's CPU quota allow, or max_size
  // if that is less. It converts to and from std::size_t.
  detail::core_count core_size{};
  // Unset: max(core_size, 1), and it follows a core_size that is raised later. The pool grows past
  // core_size only when the queue is full, so with an unbounded queue it never does. See
  // grow_first.
  std::optional<std::size_t> max_size{};
  timeout keep_alive = std::chrono::seconds(60);  // How long an idle worker above the core stays.
  bool core_timeout = false;                      // Core workers time out too.
  bool grow_first = false;                        // Grow to max_size before queueing.
  std::optional<std::size_t> queue_capacity{};    // Unset: unbounded. 0: hand-off.
  // A handler is called on the submitter, in every state.
  std::variant<reject_policy, std::function<void(task)>> on_reject = reject_policy::abort;
  std::string name{};  // Threads are named NAME-1, NAME-2 and so on, where the system can.
  // Takes a std::function<void()> and returns anything with join(). If it throws, it must never
  // run its argument.
  detail::thread_factory thread_factory{};

  // Hooks may be called concurrently and may call the pool. Their exceptions go to on_error.
  std::function<void()> on_thread_start{};        // On each worker, before its first task.
  std::function<void()> on_thread_exit{};         // On each worker, after its last.
  std::function<void(task_id)> before_execute{};  // On the worker, before each task.
  std::function<void(task_id, std::exception_ptr)> after_execute{};  // Null if it returned.
  // Gets the exceptions that no caller can, and those that nobody reads from their future.
  // Unset: a line on stderr.
  std::function<void(std::exception_ptr)> on_error{};
  std::function<void(task)> on_discard{};  // Gets each discarded task.
  std::function<void()> on_shutdown{};     // Once, in the call that leaves `running`.
  std::function<void()> on_terminated{};   // Once, when the last worker and hook are done.

  // Workers are born with every signal blocked, but those that a fault raises. POSIX only.
  bool block_signals = false;
  // After shutdown(), the pool's own running tasks may still submit, as they always may while the
  // destructor drains a running pool. shutdown_now() refuses all.
  bool finish_subtasks = false;
};

}  // namespace tidypool
