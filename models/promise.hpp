#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string_view>

namespace tidypool::model {

// What the pool promises. The names are public: the proof, the tests, the reports and the manual
// all use them. A task "runs" when it runs on one of the pool's workers.
enum class promise {
  no_task_lost,
  runs_at_most_once,
  refused_never_runs,
  no_admission_after_shutdown,
  terminated_means_no_workers,
  terminates,
  terminated_once,
  state_only_advances,
  shutdown_spares_tasks,
  stop_interrupts_tasks,
  idle_means_no_tasks,
  within_max_size,
  within_capacity,
  queue_is_served,
  fifo,
};

struct promise_text {
  promise id;
  std::string_view name;
  std::string_view meaning;
};

// In the order of the enumeration.
inline constexpr auto promises = std::to_array<promise_text>({
    {promise::no_task_lost, "no_task_lost",
     "An accepted task runs, is handed back, is removed or is openly discarded."},
    {promise::runs_at_most_once, "runs_at_most_once", "A task meets one of those fates, once."},
    {promise::refused_never_runs, "refused_never_runs",
     "A task whose submit said rejected or discarded does not run."},
    {promise::no_admission_after_shutdown, "no_admission_after_shutdown",
     "Once a shutdown call has returned, no new submit is accepted."},
    {promise::terminated_means_no_workers, "terminated_means_no_workers",
     "From TIDYING on there is no worker, no queued task and no running task."},
    {promise::terminates, "terminates",
     "A pool that is shut down reaches TERMINATED, provided that its tasks end."},
    {promise::terminated_once, "terminated_once",
     "The termination hook runs once, and before a wait for termination succeeds."},
    {promise::state_only_advances, "state_only_advances",
     "The run state never goes back, and only a shutdown call ends RUNNING."},
    {promise::shutdown_spares_tasks, "shutdown_spares_tasks",
     "A task is interrupted only by shutdown_now or by an interrupt aimed at it."},
    {promise::stop_interrupts_tasks, "stop_interrupts_tasks",
     "Every task still running when shutdown_now returns has been interrupted."},
    {promise::idle_means_no_tasks, "idle_means_no_tasks",
     "When wait_idle returns, each task accepted before it has met its fate and is not running."},
    {promise::within_max_size, "within_max_size", "A worker starts only below max_size."},
    {promise::within_capacity, "within_capacity",
     "No more tasks are queued than the capacity plus the idle workers."},
    {promise::queue_is_served, "queue_is_served",
     "A queued task has a worker coming, and no worker sleeps on while it waits."},
    {promise::fifo, "fifo", "Workers take queued tasks in the order of queueing."},
});

constexpr std::string_view name(promise p) { return promises[static_cast<std::size_t>(p)].name; }

constexpr std::string_view meaning(promise p) {
  return promises[static_cast<std::size_t>(p)].meaning;
}

constexpr std::optional<promise> promise_named(std::string_view name) {
  for (const promise_text& text : promises) {
    if (text.name == name) return text.id;
  }
  return std::nullopt;
}

}  // namespace tidypool::model
