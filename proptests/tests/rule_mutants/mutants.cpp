#include "proptests/tests/rule_mutants/mutants.hpp"

#include "models/rules.hpp"

namespace tidypool::model {
namespace {

// The rule's own update, for a mutant that only adds to it.
void as_written(rule r, plain_state& p, const arguments& a) { plain_rules().update(r, p, a); }

void as_written(rule r, proof::counted_state& p, const proof::counted_state::arguments& a) {
  proof::term_rules().update(r, p, a);
}

task newest(const plain_state& p) { return p.queue.back(); }
proof::truth newest(const proof::counted_state& p) {
  return p.here({place::queue}) > 0 && p.ahead + 1 == queued(p);
}

auto is_stopping(const auto& p) {
  return p.state == run_state::shutdown || p.state == run_state::stop;
}

// clang-format off

std::vector<mutant> submit_mutants() {
  return {
      {"A task is queued behind a worker that is only starting.",
       [](auto& book) { book.set_update(rule::submit_waits, send_to<place::queue>); }},
      {"A late submit is queued, not discarded.",
       [](auto& book) { book.set_update(rule::late_discard, send_to<place::queue>); }},
      {"A late submit runs in its caller, and is not discarded.",
       [](auto& book) { book.set_update(rule::late_discard, send_to<place::ran_in_caller>); }},
      {"A full pool starts one more worker.",
       [](auto& book) { book.set_update(rule::policy_abort, start_with_task); }},
      {"`discard_oldest` only queues the new task.",
       [](auto& book) { book.set_update(rule::policy_discard_oldest, send_to<place::queue>); }},
      {"`discard_oldest` tells nobody.", [](auto& book) {
         book.set_update(rule::policy_discard_oldest, [](auto& p, const auto& a) {
           p.drop(place::queue, p.head());
           move_task(p, a.task, place::submitter, place::queue);
         });
       }},
      {"`discard_oldest` evicts the newest task.", [](auto& book) {
         book.set_update(rule::policy_discard_oldest, [](auto& p, const auto& a) {
           move_task(p, newest(p), place::queue, place::evicted);
           move_task(p, a.task, place::submitter, place::queue);
         });
       }},
      {"`finish_subtasks` lets anybody submit in `SHUTDOWN`.", [](auto& book) {
         book.set_guard(rule::submit_queues, [](const auto& p, auto a) {
           a.subtask = true;
           return is_open(p, a) && would_queue(p) && p.live() > 0;
         });
       }},
      {"`finish_subtasks` admits a subtask in `STOP`.", [](auto& book) {
         book.set_guard(rule::submit_starts_core, [](const auto& p, const auto& a) {
           return (is_running(p) || (is_stopping(p) && p.finish_subtasks && a.subtask)) && needs_core(p);
         });
       }},
      {"The destructor refuses subtasks.", [](auto& book) {
         book.set_update(rule::close, [](auto& p, const auto& a) { as_written(rule::shutdown, p, a); });
       }},
      {"`shutdown` does nothing during the destructor.",
       [](auto& book) { book.set_guard(rule::shutdown, [](const auto& p) { return is_running(p); }); }},
      {"A ticket is queued in a full pool.", [](auto& book) {
         book.set_guard(rule::ticket_queues, [](const auto& p) { return is_running(p) && p.live() > 0; });
       }},
      {"A task given to the handler is queued too.", [](auto& book) {
         book.set_update(rule::policy_handler, [](auto& p, const auto& a) {
           as_written(rule::policy_handler, p, a);
           p.add(place::queue, a.task);
         });
       }},
      {"A failed start queues its task whatever the pool's state.",
       [](auto& book) {
         book.set_guard(rule::start_fails_queued, [](const auto& p, const auto& a) {
           return p.holds(place::first_task, a.task);
         });
       }},
      {"A failed prestart does not free its slot.",
       [](auto& book) { book.set_update(rule::start_fails_idle, do_nothing); }},
  };
}

std::vector<mutant> worker_mutants() {
  return {
      {"A worker takes from the back of the queue.", [](auto& book) {
         book.set_update(rule::take, [](auto& p) {
           p.idle -= 1;
           p.busy += 1;
           move_task(p, newest(p), place::queue, place::running);
         });
       }},
      {"Nothing is taken after shutdown.", [](auto& book) {
         book.set_guard(rule::take, [](const auto& p) {
           return is_running(p) && p.idle > 0 && queued(p) > 0 && !has_surplus(p);
         });
       }},
      {"A worker leaves a shut-down pool with tasks queued.", [](auto& book) {
         book.set_guard(rule::retire_drained,
                        [](const auto& p) { return p.idle > 0 && !is_running(p); });
       }},
      {"Keep-alive ends a worker though a task is queued.", [](auto& book) {
         book.set_guard(rule::retire_expired, [](const auto& p) {
           return p.idle > 0 && (p.workers() > p.core_size || p.core_timeout);
         });
       }},
      {"Core workers always time out.", [](auto& book) {
         book.set_guard(rule::retire_expired,
                        [](const auto& p) { return p.idle > 0 && queued(p) == 0; });
       }},
      {"A surplus worker leaves though the queue counts on it.",
       [](auto& book) {
         book.set_guard(rule::retire_surplus,
                        [](const auto& p) { return p.idle > 0 && p.live() > p.max_size; });
       }},
      {"Raising `core_size` starts no worker.", [](auto& book) {
         book.set_update(rule::resize, [](auto& p, const auto& a) {
           p.core_size = a.core_size;
           p.max_size = a.max_size;
         });
       }},
      {"Prestart goes up to `max_size`.", [](auto& book) {
         book.set_guard(rule::prestart, [](const auto& p) { return is_running(p) && may_grow(p); });
       }},
      {"`wait_idle` overlooks running tasks.", [](auto& book) {
         book.set_guard(rule::wait_idle, [](const auto& p) { return queued(p) == 0; });
       }},
  };
}

std::vector<mutant> shutdown_mutants() {
  return {
      {"`shutdown` interrupts running tasks.", [](auto& book) {
         book.set_update(rule::shutdown, [](auto& p, const auto& a) {
           as_written(rule::shutdown, p, a);
           p.interrupt_all(place::running);
         });
       }},
      {"`shutdown` applies in `STOP` too.", [](auto& book) {
         book.set_guard(rule::shutdown, [](const auto& p) { return p.state <= run_state::stop; });
       }},
      {"`shutdown_now` hands nothing back.", [](auto& book) {
         book.set_update(rule::shutdown_now, [](auto& p, const auto& a) {
           p.drop_all(place::queue);
           as_written(rule::shutdown_now, p, a);
         });
       }},
      {"`shutdown_now` spares a starting worker's task.", [](auto& book) {
         book.set_update(rule::shutdown_now, [](auto& p, const auto& a) {
           const auto before = p.interrupted;
           as_written(rule::shutdown_now, p, a);
           p.interrupted = before;
           p.interrupt_all(place::running);
         });
       }},
      {"Tidy counts only live workers.", [](auto& book) {
         book.set_guard(rule::tidy, [](const auto& p) {
           return is_stopping(p) && queued(p) == 0 && p.live() == 0 && p.hooks == 0;
         });
       }},
      {"Tidy does not wait for the hooks.", [](auto& book) {
         book.set_guard(rule::tidy, [](const auto& p) {
           return is_stopping(p) && queued(p) == 0 && p.workers() == 0;
         });
       }},
      {"Tidy applies only in `SHUTDOWN`.", [](auto& book) {
         book.set_guard(rule::tidy, [](const auto& p) {
           return p.state == run_state::shutdown && queued(p) == 0 && p.workers() == 0 && p.hooks == 0;
         });
       }},
      {"A wait for termination succeeds during the hook.", [](auto& book) {
         book.set_guard(rule::await_termination,
                        [](const auto& p) { return p.state >= run_state::tidying; });
       }},
  };
}

// clang-format on

}  // namespace

std::vector<mutant> rule_mutants() {
  std::vector<mutant> all;
  for (const auto& group : {submit_mutants(), worker_mutants(), shutdown_mutants()}) {
    all.insert(all.end(), group.begin(), group.end());
  }
  return all;
}

}  // namespace tidypool::model
