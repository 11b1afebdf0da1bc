#pragma once

// The rules of the pool, written once. On plain values (pool.hpp) executors are tested against
// them, and on Z3 terms (proof/) they are what is proved. docs/rules.md says the same in words.
//
// Each rule is one atomic step: a guard, then an update. `p` is the pool, `a` the step's arguments.

#include "models/rulebook.hpp"
#include "models/state.hpp"

namespace tidypool::model {

// ---- The words that the rules use.

auto valid_sizes(const auto& s) {
  return 0 <= s.core_size && s.core_size <= s.max_size && 1 <= s.max_size;
}

auto is_running(const auto& p) { return p.state == run_state::running; }
auto queued(const auto& p) { return p.size(place::queue); }

// Whether this submit is in time.
auto is_open(const auto& p, const auto& a) {
  return is_running(p) ||
         (p.state == run_state::shutdown && (p.finish_subtasks || p.closing) && a.subtask);
}

// A task that an idle worker is about to take uses no capacity.
auto has_room(const auto& p) { return !p.bounded || queued(p) - p.idle < p.capacity; }

// The tests that a submit makes, in order. The first that holds decides it.
auto needs_core(const auto& p) { return p.workers() < p.core_size || p.workers() == 0; }
auto may_grow(const auto& p) { return p.workers() < p.max_size; }
auto grows_first(const auto& p) { return p.grow_first && queued(p) >= p.idle && may_grow(p); }
auto would_queue(const auto& p) { return !needs_core(p) && has_room(p) && !grows_first(p); }
auto would_grow(const auto& p) { return !needs_core(p) && !would_queue(p) && may_grow(p); }
auto is_full(const auto& p) { return !needs_core(p) && !has_room(p) && !may_grow(p); }

// try_submit is a submit under `abort`, whatever the pool's policy. And so that the destructor
// returns, the last of its tasks that could make room does not wait for any.
auto policy_is(const auto& p, const auto& a, policy wanted) {
  const auto is_last = p.closing && a.subtask && a.wedged && p.on_reject == policy::block;
  const auto own = choose(is_last, {policy::caller_runs}, p.on_reject);
  return choose(a.trying, {policy::abort}, own) == wanted;
}

auto refuses_by(const auto& p, const auto& a, policy by) {
  return is_open(p, a) && is_full(p) && policy_is(p, a, by);
}

// A surplus worker stays if the queue is counting on it, since its leaving would overfill it.
auto has_surplus(const auto& p) { return p.live() > p.max_size && has_room(p); }

// A task is queued only behind a live worker, since a start can fail.
auto can_queue(const auto& p, const auto& a) {
  return is_open(p, a) && has_room(p) && p.live() > 0;
}

auto starts_empty_handed(const auto& p) { return p.starting > p.size(place::first_task); }

void move_task(auto& p, const auto& task, place from, place to) {
  p.drop(from, task);
  p.add(to, task);
}

template <class T>
T least(const T& a, const T& b) {
  return choose(a < b, a, b);
}

template <class T>
T most(const T& a, const T& b) {
  return choose(a < b, b, a);
}

// ---- Updates that several rules share.

inline constexpr auto do_nothing = [](auto& /*p*/) {};

template <place To>
inline constexpr auto send_to =
    [](auto& p, const auto& a) { move_task(p, a.task, place::submitter, To); };

inline constexpr auto start_with_task = [](auto& p, const auto& a) {
  p.starting += 1;
  move_task(p, a.task, place::submitter, place::first_task);
};

inline constexpr auto leave = [](auto& p) {
  p.idle -= 1;
  p.hooks += 1;  // on_thread_exit
};

// ---- The rules.
// clang-format off

template <class P, class A = typename P::arguments>
void define_submit(rulebook<P>& book) {
  book.define(rule::submit_starts_core,
      [](const P& p, const A& a) { return is_open(p, a) && needs_core(p); },
      start_with_task);
  book.define(rule::submit_queues,
      [](const P& p, const A& a) { return is_open(p, a) && would_queue(p) && p.live() > 0; },
      send_to<place::queue>);
  book.define(rule::submit_waits,
      [](const P& p, const A& a) { return is_open(p, a) && would_queue(p) && p.live() == 0; },
      do_nothing);
  book.define(rule::submit_starts_extra,
      [](const P& p, const A& a) { return is_open(p, a) && would_grow(p); },
      start_with_task);

  book.define(rule::policy_abort,
      [](const P& p, const A& a) { return refuses_by(p, a, policy::abort); },
      send_to<place::rejected>);
  book.define(rule::policy_caller_runs,
      [](const P& p, const A& a) { return refuses_by(p, a, policy::caller_runs); },
      send_to<place::ran_in_caller>);
  book.define(rule::policy_discard,
      [](const P& p, const A& a) {
        return refuses_by(p, a, policy::discard) ||
               (refuses_by(p, a, policy::discard_oldest) && p.capacity == 0);
      },
      send_to<place::discarded>);
  book.define(rule::policy_discard_oldest,
      [](const P& p, const A& a) {
        return refuses_by(p, a, policy::discard_oldest) && p.capacity > 0;
      },
      [](P& p, const A& a) {
        move_task(p, p.head(), place::queue, place::evicted);
        move_task(p, a.task, place::submitter, place::queue);
      });
  book.define(rule::policy_block,
      [](const P& p, const A& a) { return refuses_by(p, a, policy::block); },
      do_nothing);
  book.define(rule::policy_handler,
      [](const P& p, const A& a) {
        return policy_is(p, a, policy::handler) && (!is_open(p, a) || is_full(p));
      },
      send_to<place::rejected>);

  book.define(rule::late_reject,
      [](const P& p, const A& a) {
        return !is_open(p, a) && (policy_is(p, a, policy::abort) || policy_is(p, a, policy::block));
      },
      send_to<place::rejected>);
  book.define(rule::late_discard,
      [](const P& p, const A& a) {
        return !is_open(p, a) && (policy_is(p, a, policy::caller_runs) ||
                                  policy_is(p, a, policy::discard) ||
                                  policy_is(p, a, policy::discard_oldest));
      },
      send_to<place::discarded>);
}

template <class P, class A = typename P::arguments>
void define_workers(rulebook<P>& book) {
  book.define(rule::started_busy,  // Whatever the run state now is.
      [](const P& p, const A& a) { return p.holds(place::first_task, a.task); },
      [](P& p, const A& a) {
        p.starting -= 1;
        p.busy += 1;
        move_task(p, a.task, place::first_task, place::running);
      });
  book.define(rule::started_idle,
      [](const P& p) { return starts_empty_handed(p); },
      [](P& p) {
        p.starting -= 1;
        p.idle += 1;
      });

  book.define(rule::start_fails_queued,
      [](const P& p, const A& a) { return p.holds(place::first_task, a.task) && can_queue(p, a); },
      [](P& p, const A& a) {
        p.starting -= 1;
        move_task(p, a.task, place::first_task, place::queue);
      });
  book.define(rule::start_fails_refused,
      [](const P& p, const A& a) { return p.holds(place::first_task, a.task) && !can_queue(p, a); },
      [](P& p, const A& a) {
        p.starting -= 1;
        move_task(p, a.task, place::first_task, place::start_failed);
      });
  book.define(rule::start_fails_idle,
      [](const P& p) { return starts_empty_handed(p); },
      [](P& p) { p.starting -= 1; });

  book.define(rule::take,
      [](const P& p) { return p.idle > 0 && queued(p) > 0 && !has_surplus(p); },
      [](P& p) {
        p.idle -= 1;
        p.busy += 1;
        move_task(p, p.head(), place::queue, place::running);
      });
  book.define(rule::finish,  // An interrupt belongs to its task, and ends with it.
      [](const P& p, const A& a) { return p.holds(place::running, a.task); },
      [](P& p, const A& a) {
        p.busy -= 1;
        p.idle += 1;
        p.completed += 1;
        move_task(p, a.task, place::running, place::finished);
      });

  book.define(rule::retire_surplus,
      [](const P& p) { return p.idle > 0 && has_surplus(p); },
      leave);
  book.define(rule::retire_drained,
      [](const P& p) { return p.idle > 0 && queued(p) == 0 && !is_running(p); },
      leave);
  book.define(rule::retire_expired,  // The model has no clock: keep-alive may pass at any time.
      [](const P& p) {
        return p.idle > 0 && queued(p) == 0 && (p.workers() > p.core_size || p.core_timeout);
      },
      leave);
}

template <class P, class A = typename P::arguments>
void define_calls(rulebook<P>& book) {
  book.define(rule::remove,  // Also future::cancel.
      [](const P& p, const A& a) { return p.holds(place::queue, a.task); },
      [](P& p, const A& a) { move_task(p, a.task, place::queue, place::removed); });
  book.define(rule::interrupt,
      [](const P& p, const A& a) { return p.holds(place::running, a.task); },
      [](P& p, const A& a) { p.interrupt(a.task); });

  book.define(rule::prestart,
      [](const P& p) {
        return p.workers() < p.core_size &&
               (is_running(p) || (p.state == run_state::shutdown && queued(p) > 0));
      },
      [](P& p) { p.starting += 1; });
  book.define(rule::resize,  // From STOP on nothing is queued, so nothing starts.
      [](const P& /*p*/, const A& a) { return valid_sizes(a); },
      [](P& p, const A& a) {
        const auto wanted = least(a.core_size - p.core_size, queued(p));
        p.starting += most(least(wanted, a.core_size - p.workers()), {0});
        p.core_size = a.core_size;
        p.max_size = a.max_size;
      });
  book.define(rule::set_core_timeout,
      [](const P& /*p*/) { return true; },
      [](P& p, const A& a) { p.core_timeout = a.core_timeout; });

  book.define(rule::wait_idle,
      [](const P& p) { return queued(p) == 0 && p.busy == 0; },
      do_nothing);
}

// Which work is in the line is the layers' affair, so these may happen whenever their guards hold.
template <class P, class A = typename P::arguments>
void define_line(rulebook<P>& book) {
  book.define(rule::ticket_starts,
      [](const P& p) { return p.state <= run_state::shutdown && (needs_core(p) || would_grow(p)); },
      [](P& p) { p.starting += 1; });
  book.define(rule::ticket_queues,
      [](const P& p) { return p.state <= run_state::shutdown && has_room(p) && p.live() > 0; },
      send_to<place::queue>);
}

template <class P>
void define_shutdown(rulebook<P>& book) {
  book.define(rule::shutdown,
      [](const P& p) { return is_running(p) || p.closing; },
      [](P& p) {
        p.hooks += one_if(is_running(p));  // on_shutdown
        p.state = run_state::shutdown;
        p.closing = false;
      });
  book.define(rule::close,  // The destructor begins.
      [](const P& p) { return is_running(p); },
      [](P& p) {
        p.hooks += 1;  // on_shutdown
        p.state = run_state::shutdown;
        p.closing = true;
      });
  book.define(rule::shutdown_now,
      [](const P& /*p*/) { return true; },
      [](P& p) {
        p.hooks = choose(is_running(p), p.hooks + 1, p.hooks);  // on_shutdown
        p.state = most(p.state, {run_state::stop});
        p.closing = false;
        p.add_all(place::handed_back, place::queue);
        p.drop_all(place::queue);
        p.interrupt_all(place::first_task);
        p.interrupt_all(place::running);
      });
  book.define(rule::hook_returns,
      [](const P& p) { return p.hooks > 0; },
      [](P& p) { p.hooks -= 1; });
  book.define(rule::tidy,
      [](const P& p) {
        return (p.state == run_state::shutdown || p.state == run_state::stop) &&
               queued(p) == 0 && p.workers() == 0 && p.hooks == 0;
      },
      [](P& p) {
        p.state = run_state::tidying;
        p.closing = false;
      });
  book.define(rule::terminate,  // on_terminated has returned.
      [](const P& p) { return p.state == run_state::tidying; },
      [](P& p) {
        p.terminated_calls += 1;
        p.state = run_state::terminated;
      });
  book.define(rule::await_termination,
      [](const P& p) { return p.state == run_state::terminated; },
      do_nothing);
}

// clang-format on

template <class P>
rulebook<P> write_rulebook() {
  rulebook<P> book;
  define_submit(book);
  define_workers(book);
  define_calls(book);
  define_line(book);
  define_shutdown(book);
  return book;
}

}  // namespace tidypool::model
