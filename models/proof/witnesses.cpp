#include "models/proof/witnesses.hpp"

#include <algorithm>
#include <utility>

#include "models/promise.hpp"

namespace tidypool::proof {
namespace {

// Between them these fire every rule. The first passes through each run state in turn.
std::vector<std::vector<rule>> sample_runs() {
  using enum rule;
  return {
      {shutdown, shutdown_now, hook_returns, tidy, terminate, await_termination},
      {submit_starts_core, submit_waits, started_busy, submit_queues, submit_starts_extra,
       start_fails_refused, interrupt, finish, take},
      {prestart, started_idle, submit_starts_core, start_fails_queued, remove, wait_idle,
       set_core_timeout, retire_expired},
      {prestart, prestart, prestart, start_fails_idle, started_idle, started_idle, resize,
       retire_surplus, shutdown, retire_drained},
      {submit_starts_core, policy_abort, shutdown, late_reject},
      {submit_starts_core, policy_caller_runs, shutdown, late_discard},
      {submit_starts_core, started_busy, submit_queues, policy_discard_oldest},
      {submit_starts_core, policy_discard},
      {submit_starts_core, policy_block},
      {submit_starts_core, policy_handler},
      {ticket_starts, started_idle, close, ticket_queues},
  };
}

// clang-format off

// Each reaches the case that its promise is about.
std::vector<witness> promise_witnesses() {
  using enum rule;
  using model::promise;
  using T = const transition&;
  const std::vector<rule> whole_life = {submit_starts_core, started_busy, shutdown, finish,
                                        retire_drained, hook_returns, hook_returns, tidy};
  return {
      {name(promise::no_task_lost), "a pool that accepted a task reaches TIDYING", whole_life,
       [](T t) { return t.after.accepted && t.after.state == run_state::tidying; }},
      {name(promise::runs_at_most_once), "a queued task runs",
       {prestart, started_idle, submit_queues, take},
       [](T t) { return t.after.runs > 0; }},
      {name(promise::refused_never_runs), "a task is refused, and its pool goes on to run another",
       {submit_starts_core, policy_abort, started_busy},
       [](T t) { return t.after.refused && t.after.busy > 0; }},
      {name(promise::no_admission_after_shutdown), "a task is submitted after a shutdown",
       {shutdown, late_reject},
       [](T t) { return t.given.task; }},
      {name(promise::no_admission_after_shutdown), "a subtask is queued in SHUTDOWN",
       {submit_starts_core, started_busy, shutdown, submit_queues},
       [](T t) { return t.given.subtask; }},
      {name(promise::no_task_lost), "the destructor queues a subtask without finish_subtasks",
       {submit_starts_core, started_busy, close, submit_queues},
       [](T t) { return t.given.subtask && !t.before.finish_subtasks; }},
      {name(promise::terminates), "under block, the last task of a closing pool runs its own subtask",
       {submit_starts_core, started_busy, close, policy_caller_runs},
       [](T t) { return t.before.on_reject == model::policy::block; }},
      {name(promise::terminated_means_no_workers), "a pool that had a worker reaches TIDYING", whole_life,
       [](T t) { return t.after.state == run_state::tidying; }},
      {name(promise::terminates), "a pool that is shut down has a queued task to take",
       {prestart, started_idle, submit_queues, shutdown, take},
       [](T t) { return t.before.state == run_state::shutdown; }},
      {name(promise::terminated_once), "a wait for termination succeeds", run_up_to(await_termination),
       [](T t) { return t.before.terminated_calls > 0; }},
      {name(promise::state_only_advances), "the run state changes twice", {shutdown, shutdown_now},
       [](T t) { return t.before.state == run_state::shutdown && t.after.state == run_state::stop; }},
      {name(promise::shutdown_spares_tasks), "a task runs through a shutdown, and is then interrupted",
       {submit_starts_core, started_busy, shutdown, interrupt},
       [](T t) { return t.after.interrupted; }},
      {name(promise::stop_interrupts_tasks), "a task runs in STOP",
       {submit_starts_core, shutdown_now, started_busy},
       [](T t) { return t.after.state == run_state::stop && t.after.here({place::running}) > 0; }},
      {name(promise::idle_means_no_tasks), "wait_idle returns after a task was accepted",
       {submit_starts_core, started_busy, finish, wait_idle},
       [](T t) { return t.before.accepted; }},
      {name(promise::within_max_size), "a pool grows past core_size to max_size",
       {submit_starts_core, submit_starts_extra},
       [](T t) { return t.after.workers() == t.after.max_size; }},
      {name(promise::within_capacity), "a bounded queue holds its capacity and a task for an idle worker",
       {prestart, started_idle, submit_queues, submit_queues},
       [](T t) { return t.after.bounded && t.after.size(place::queue) == t.after.capacity + 1; }},
      {name(promise::queue_is_served), "a task is queued beside an idle worker",
       {prestart, started_idle, submit_queues},
       [](T t) { return t.after.size(place::queue) > 0 && t.after.idle > 0; }},
      {name(promise::fifo), "a task waits behind another, and is taken in its turn",
       {prestart, started_idle, submit_queues, submit_queues, take, finish, take},
       [](T t) { return t.before.here({place::queue}) > 0 && t.after.here({place::running}) > 0; }},
  };
}

// clang-format on

}  // namespace

std::vector<rule> run_up_to(rule r) {
  for (const std::vector<rule>& run : sample_runs()) {
    if (const auto at = std::ranges::find(run, r); at != run.end()) return {run.begin(), at + 1};
  }
  return {r};
}

std::vector<witness> witnesses() {
  std::vector<witness> all = promise_witnesses();
  for (const auto& r : model::rules) {
    all.push_back({"", "a sample run fires " + std::string(r.name), run_up_to(r.id),
                   [](const transition&) { return truth(true); }});
  }
  for (const auto& [state, way_in] : {std::pair{run_state::running, rule::prestart},
                                      {run_state::shutdown, rule::shutdown},
                                      {run_state::stop, rule::shutdown_now},
                                      {run_state::tidying, rule::tidy},
                                      {run_state::terminated, rule::terminate}}) {
    all.push_back({"", "a sample run reaches " + std::string(name(state)), run_up_to(way_in),
                   [goal = state](const transition& t) { return t.after.state == goal; }});
  }
  return all;
}

}  // namespace tidypool::proof
