// The promises as predicates, and the lemmas that make them inductive. None of them borrows a
// rule's own words, such as has_room, so a mistake there cannot excuse itself here.

#include "models/proof/claims.hpp"

#include "models/promise.hpp"
#include "models/proof/fields.hpp"

namespace tidypool::proof {
namespace {

using model::promise;
using model::rule_kind;
using enum place;

truth shut_down(const counted_state& s) { return s.state != run_state::running; }

// How many times the followed task has come to the end of being accepted.
number fates(const counted_state& s) { return s.here({finished, handed_back, removed, evicted}); }

number anywhere(const counted_state& s) {
  return fates(s) + s.here({submitter, first_task, queue, running, rejected, discarded,
                            ran_in_caller, start_failed});
}

truth counts_make_sense(const counted_state& s) {
  truth all = s.starting >= 0 && s.idle >= 0 && s.hooks >= 0 && s.state >= run_state::running &&
              s.state <= run_state::terminated;
  for (const number& copies : s.copies) all = all && copies >= 0;
  for (const place at : held_places) all = all && s.here({at}) <= s.size(at);
  return all && s.queueings >= 0 && s.ahead >= 0 &&
         choose(s.here({queue}) > 0, s.ahead < s.size(queue), s.ahead == 0);
}

using arguments = counted_state::arguments;

// Whatever a caller may pass.
arguments any_call() { return unknowns<arguments>("", for_each_argument); }

// For the followed task or for another.
truth enabled(rule r, const counted_state& s, const term_rulebook& book, arguments a = {}) {
  a.task = true;
  const truth for_followed = book.guard(r, s, a);
  a.task = false;
  return for_followed || book.guard(r, s, a);
}

number enabled_of(rule_kind kind, const counted_state& s, const term_rulebook& book,
                  const arguments& a = {}) {
  number total = 0;
  for (const auto& r : model::rules) {
    if (r.kind == kind) total += one_if(enabled(r.id, s, book, a));
  }
  return total;
}

// The one kind of submit that a shut-down pool may admit.
truth is_spared_subtask(rule r, const transition& t) {
  return kind(r) == rule_kind::submit && t.given.subtask &&
         (t.before.finish_subtasks || t.before.closing) && t.before.state == run_state::shutdown;
}

// A bound on the steps that a shut-down pool and its tasks have left to take.
number rank(const counted_state& s) {
  const number states_left = number(term(run_state::terminated).expr() - s.state.expr());
  return 4 * s.starting + 3 * s.busy + 2 * s.idle + 2 * s.size(queue) + s.hooks + states_left;
}

truth rank_falls(rule r, const transition& t) {
  const truth falls = rank(t.after) < rank(t.before);
  const truth never_rises = rank(t.after) <= rank(t.before);
  if (kind(r) == rule_kind::internal || kind(r) == rule_kind::event) {
    return implies(shut_down(t.before), falls);
  }
  if (kind(r) == rule_kind::line) return true;  // The layers must have finitely much work.
  // These two may start workers for the tasks that SHUTDOWN has left in the queue.
  const bool may_help = r == rule::prestart || r == rule::resize;
  return implies(shut_down(t.before),
                 never_rises || is_spared_subtask(r, t) || (may_help && t.before.size(queue) > 0));
}

bool is_shutdown_call(rule r) {
  return r == rule::shutdown || r == rule::close || r == rule::shutdown_now;
}

}  // namespace

// clang-format off

std::vector<invariant> invariants() {
  using S = const counted_state&;
  return {
      {"valid_config", "the configuration is valid", valid_config},
      {"counts_make_sense", "no count is negative, and the counts include the followed task",
       counts_make_sense},
      {"workers_hold_tasks", "a busy worker holds one task, and a starting worker at most one",
       [](S s) { return s.busy == s.size(running) && s.size(first_task) <= s.starting; }},
      {"stop_empties_queue", "nothing is queued from STOP on",
       [](S s) { return implies(s.state >= run_state::stop, s.size(queue) == 0); }},
      {"closing_is_shutdown", "a pool is closing only in SHUTDOWN",
       [](S s) { return implies(s.closing, s.state == run_state::shutdown); }},
      {"undecided_is_unanswered", "a task is neither accepted nor refused before its submit ends",
       [](S s) { return implies(s.here({submitter, first_task}) > 0, !s.accepted && !s.refused); }},

      {name(promise::no_task_lost),
       "every task is somewhere, and an accepted one is queued, runs or has met its fate",
       [](S s) {
         return anywhere(s) >= 1 && implies(s.accepted, s.here({queue, running}) + fates(s) >= 1);
       }},
      {name(promise::runs_at_most_once),
       "a task is in one place, and has run only if it is running or finished, and then once",
       [](S s) { return anywhere(s) <= 1 && s.runs == s.here({running, finished}); }},
      {name(promise::refused_never_runs), "a refused task is not queued, and has never run",
       [](S s) { return implies(s.refused, s.runs == 0 && s.here({queue}) == 0); }},
      {name(promise::terminated_means_no_workers),
       "from TIDYING on there is no worker, no task and no hook still running",
       [](S s) {
         return implies(s.state >= run_state::tidying,
                        s.workers() == 0 && s.size(queue) == 0 && s.size(running) == 0 &&
                        s.size(first_task) == 0 && s.hooks == 0);
       }},
      {name(promise::terminated_once), "on_terminated has run once if TERMINATED, and else never",
       [](S s) { return s.terminated_calls == one_if(s.state == run_state::terminated); }},
      {name(promise::stop_interrupts_tasks), "from STOP on, a task that a worker holds is interrupted",
       [](S s) {
         return implies(s.state >= run_state::stop && s.here({first_task, running}) > 0,
                        s.interrupted);
       }},
      {name(promise::within_capacity), "queued <= capacity + idle",
       [](S s) { return implies(s.bounded, s.size(queue) <= s.capacity + s.idle); }},
      {name(promise::queue_is_served), "while a task is queued, a worker is live",
       [](S s) { return implies(s.size(queue) > 0, s.live() > 0); }},
      {name(promise::fifo), "a task joins the queue only when it is accepted, so never loses its place",
       [](S s) { return s.queueings <= one_if(s.accepted); }},
  };
}

std::vector<corollary> corollaries() {
  using S = const counted_state&;
  using B = const term_rulebook&;
  return {
      {"submit_is_decided", "exactly one rule applies to a submit, which waits only for a real start",
       [](S s, B book) {
         return enabled_of(rule_kind::submit, s, book, any_call()) == 1 &&
                implies(enabled(rule::submit_waits, s, book, any_call()), s.starting > 0);
       }},
      {"subtasks_are_spared", "while closing or under finish_subtasks, SHUTDOWN decides a subtask as RUNNING does",
       [](S s, B book) {
         counted_state still_running = s;
         still_running.state = run_state::running;
         truth same = true;
         for (const auto& r : model::rules) {
           if (r.task_at != submitter && r.task_at != first_task) continue;
           same = same && enabled(r.id, s, book, any_call()) == enabled(r.id, still_running, book, any_call());
         }
         return implies(any_call().subtask && (s.finish_subtasks || s.closing) &&
                        s.state == run_state::shutdown, same);
       }},
      {name(promise::terminates), "while the pool is closing, its tasks do not all wait for room",
       [](S s, B book) {
         return implies(s.closing && any_call().subtask && any_call().wedged,
                        !enabled(rule::policy_block, s, book, any_call()));
       }},
      {name(promise::no_task_lost), "from TIDYING on, every accepted task has met its fate",
       [](S s, B) { return implies(s.state >= run_state::tidying && s.accepted, fates(s) == 1); }},
      {name(promise::no_admission_after_shutdown), "a shutdown call always applies to a pool that is running or closing",
       [](S s, B book) {
         return enabled(rule::shutdown_now, s, book) &&
                (shut_down(s) || enabled(rule::close, s, book)) &&
                ((shut_down(s) && !s.closing) || enabled(rule::shutdown, s, book));
       }},
      {name(promise::queue_is_served), "beside a queued task, an idle worker takes it or retires",
       [](S s, B book) {
         return implies(s.size(queue) > 0 && s.idle > 0,
                        enabled(rule::take, s, book) || enabled(rule::retire_surplus, s, book));
       }},
      {name(promise::terminates), "the rank is never negative",
       [](S s, B) { return rank(s) >= 0; }},
      {name(promise::terminates),
       "between shutdown and TERMINATED, the pool can take a step or a task can end",
       [](S s, B book) {
         return implies(shut_down(s) && s.state != run_state::terminated,
                        enabled_of(rule_kind::internal, s, book) > 0 ||
                        enabled(rule::finish, s, book));
       }},
  };
}

std::vector<step_claim> step_claims() {
  using T = const transition&;
  return {
      {name(promise::no_admission_after_shutdown),
       "a shutdown call leaves RUNNING, and after that a submit is refused at once, "
       "unless it is a subtask's in SHUTDOWN, while closing or under finish_subtasks",
       [](rule r, T t) {
         const truth late_submit = kind(r) == rule_kind::submit && shut_down(t.before) &&
                                   !is_spared_subtask(r, t);
         return implies(is_shutdown_call(r), shut_down(t.after)) &&
                implies(late_submit && t.given.task, t.after.here({rejected, discarded}) == 1);
       }},
      {name(promise::no_admission_after_shutdown),
       "only the destructor begins closing, shutdown ends it, and from STOP on no ticket is issued",
       [](rule r, T t) {
         return implies(t.after.closing, (t.before.closing || r == rule::close) && r != rule::shutdown) &&
                implies(kind(r) == rule_kind::line, t.before.state < run_state::stop);
       }},
      {name(promise::no_task_lost),
       "the destructor of a running pool takes subtasks until no worker is left, or a shutdown call comes",
       [](rule r, T t) {
         const truth goes_on = t.before.closing && !is_shutdown_call(r) && t.before.workers() > 0;
         return implies(goes_on || r == rule::close, t.after.closing);
       }},
      {name(promise::terminates),
       "after shutdown, a step of the pool or of a task lowers the rank, and a call does not raise it",
       rank_falls},
      {name(promise::terminated_once), "a wait for termination succeeds only after on_terminated",
       [](rule r, T t) {
         return implies(r == rule::await_termination, t.before.terminated_calls == 1);
       }},
      {name(promise::state_only_advances),
       "the run state never falls, leaves RUNNING only by a shutdown call, and passes TIDYING",
       [](rule r, T t) {
         return t.after.state >= t.before.state &&
                implies(!shut_down(t.before) && shut_down(t.after), is_shutdown_call(r)) &&
                implies(t.after.state == run_state::terminated, t.before.state >= run_state::tidying);
       }},
      {name(promise::shutdown_spares_tasks),
       "only shutdown_now, or an interrupt aimed at it, interrupts a task",
       [](rule r, T t) {
         return implies(t.after.interrupted && !t.before.interrupted,
                        r == rule::shutdown_now || (r == rule::interrupt && t.given.task));
       }},
      {name(promise::stop_interrupts_tasks), "shutdown_now leaves the pool in STOP or later",
       [](rule r, T t) { return implies(r == rule::shutdown_now, t.after.state >= run_state::stop); }},
      {name(promise::idle_means_no_tasks), "when wait_idle returns, an accepted task has met its fate",
       [](rule r, T t) {
         return implies(r == rule::wait_idle && t.before.accepted, fates(t.before) == 1);
       }},
      {name(promise::within_max_size), "a step that adds workers leaves at most max_size",
       [](rule, T t) {
         return implies(t.after.workers() > t.before.workers(),
                        t.after.workers() <= t.after.max_size);
       }},
      {name(promise::fifo), "a task is taken or evicted only when no older one is queued",
       [](rule, T t) {
         return implies(t.before.here({queue}) > 0 && t.after.here({running, evicted}) > 0,
                        t.before.ahead == 0);
       }},
  };
}

// clang-format on

}  // namespace tidypool::proof
