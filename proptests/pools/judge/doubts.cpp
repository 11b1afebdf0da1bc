#include "proptests/pools/judge/doubts.hpp"

#include "models/promise.hpp"

namespace tidypool::history {
namespace {

std::string excuse_for(std::optional<model::promise> suspected) {
  using enum model::promise;
  if (suspected == no_task_lost || suspected == idle_means_no_tasks) {
    return "a shutdown_now, remove, cancel or evicting submit that begins or ends outside the "
           "slice took the task, or the thread that ran it is one of the pool's callers";
  }
  if (suspected == runs_at_most_once) {
    return "the task is periodic, or the pool had let it go and one of its callers ran it";
  }
  if (suspected == refused_never_runs || suspected == terminated_means_no_workers) {
    return "the thread that ran the task is no worker, but one of the pool's callers";
  }
  if (suspected == no_admission_after_shutdown) {
    return "the pool has finish_subtasks, and one of its tasks made the submit";
  }
  if (suspected == terminates || suspected == terminated_once) {
    return "the termination hook ran before the slice";
  }
  if (suspected == state_only_advances) return "a shutdown was called before the slice";
  if (suspected == shutdown_spares_tasks) {
    return "a shutdown_now or an interrupt was called before the slice";
  }
  if (suspected == stop_interrupts_tasks) return "the task saw its interrupt before the slice";
  return "what came before the slice explains it";
}

}  // namespace

std::string doubt_about(std::string_view promise_name, const record& slice) {
  const std::optional<model::promise> suspected = model::promise_named(promise_name);
  const bool wants_config =
      suspected == model::promise::no_admission_after_shutdown && !slice.config;
  return "That is a fault, unless " + excuse_for(suspected) + ". To settle it, check " +
         (wants_config ? "the slice with its config as the first line, or " : "") +
         "a longer slice, or the whole log without --partial.";
}

}  // namespace tidypool::history
