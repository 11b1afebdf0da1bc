#pragma once

// The finer model: the rules, with whom each of them wakes; the steps by which a thread goes to
// sleep and comes back; and the two shortcuts. It follows core/src, and uses its names.
//
// Like the rules it is written once. On Z3 terms it is proved (proof/fine_claims.cpp), and on plain
// values the pool's private state is held to it (proptests/tests/refinement).

#include <algorithm>
#include <functional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "models/fine_state.hpp"
#include "models/rules.hpp"

namespace tidypool::model {

template <class S>
struct fine_step {
  using arguments = typename S::arguments;
  using test = std::function<typename S::truth(const S&, const arguments&)>;
  using update = std::function<void(S&, const arguments&)>;

  static void nobody(S& /*s*/, const arguments& /*a*/) {}

  fine_step(std::string_view name, test guard, update effect, update wakes = nobody,
            std::initializer_list<rule> stands_for = {})
      : name(name),
        guard(std::move(guard)),
        effect(std::move(effect)),
        wakes(std::move(wakes)),
        stands_for(stands_for) {}

  std::string_view name;
  test guard;
  update effect;
  update wakes;
  std::vector<rule> stands_for;  // In order. With none, the rules must see no change.

  S after(S s, const arguments& a) const {
    effect(s, a);
    wakes(s, a);
    return s;
  }
};

template <class S>
using fine_steps = std::vector<fine_step<S>>;

auto& step_named(auto& steps, std::string_view name) {
  const auto found = std::ranges::find(steps, name, [](const auto& step) { return step.name; });
  if (found == steps.end()) throw std::logic_error("no step is called " + std::string(name));
  return *found;
}

constexpr bool is_shortcut(std::string_view step) {
  return step == "just_enqueue" || step == "finish_and_take";
}

// Whether an idle worker takes this rule's step, when it looks at the queue.
constexpr bool follows_a_look(rule r) {
  return r == rule::take || r == rule::retire_surplus || r == rule::retire_drained ||
         r == rule::retire_expired;
}

// ---- Waking. Each does nothing unless `when` holds.

auto needs_searcher(const auto& s) { return s.searching == 0 && s.asleep > 0; }

void call_spinner(auto& s, const auto& when) {
  s.spinner_called = s.spinner_called || (when && s.spinning > 0);
}

void wake(auto& s, const auto& sleepers) {
  s.woken += sleepers;
  s.searching += sleepers;
  s.asleep -= sleepers;
}

void wake_all(auto& s, const auto& when) {
  call_spinner(s, when);
  wake(s, choose(when, s.asleep, {0}));
  s.untimed = s.untimed && !when;
}

void wake_all(auto& s) { wake_all(s, decltype(s.untimed){true}); }

void serve_queue(auto& s) {
  call_spinner(s, queued(s) > 0);
  wake(s, one_if(queued(s) > 0 && needs_searcher(s)));
}

void tell_one_submitter(auto& s, const auto& when) {
  s.told += one_if(when && s.blocked > 0);
  s.blocked -= one_if(when && s.blocked > 0);
}

void tell_all_submitters(auto& s) {
  s.blocked = s.told = 0;
  s.outsiders = s.tryers = false;
}

// Stricter than the rule wait_idle, which need not wait for a task whose worker is starting.
auto is_idle(const auto& s) {
  return queued(s) == 0 && s.busy == 0 && s.size(place::first_task) == 0;
}

void tell_if_idle(auto& s) { s.idle_waiters = choose(is_idle(s), {0}, s.idle_waiters); }

// ---- The rules.

auto could_be_a_sleeper(const auto& s, const auto& a) {
  return (a.subtask || s.outsiders) && (!a.trying || s.tryers);
}

auto could_submit(const auto& s, const auto& a) {
  return !a.told || (s.told > 0 && could_be_a_sleeper(s, a));
}

template <class S, class A = typename S::arguments>
fine_step<S> step_of(rule r) {
  static const rulebook<S> book = write_rulebook<S>();
  const auto guard = [r](const S& s, const A& a) {
    const auto applies = book.guard(r, s, a);
    if (kind(r) == rule_kind::submit) return applies && could_submit(s, a);
    if (follows_a_look(r)) return applies && s.looking() > 0;
    return r == rule::wait_idle ? is_idle(s) : applies;
  };
  const auto effect = [r](S& s, const A& a) {
    book.update(r, s, a);
    if (kind(r) == rule_kind::submit) s.told -= one_if(a.told);
    if (!waits(r)) return;
    s.blocked += 1;
    s.outsiders = s.outsiders || !a.subtask;
    s.tryers = s.tryers || a.trying;
  };
  return {name(r), guard, effect, fine_step<S>::nobody, {r}};
}

// clang-format off

// A rule that is not named here wakes nobody. If it must, no_lost_wake_up fails.
template <class S>
void define_wake_ups(fine_steps<S>& steps) {
  const auto after = [&steps](std::initializer_list<rule> which, void (*wakes)(S&)) {
    for (const rule r : which) {
      auto& step = step_named(steps, name(r));
      step.wakes = [earlier = step.wakes, wakes](S& s, const auto& a) { earlier(s, a); wakes(s); };
    }
  };
  using enum rule;
  after({submit_queues, policy_discard_oldest, start_fails_queued, ticket_queues, take},
        [](S& s) { serve_queue(s); });
  after({resize, set_core_timeout, shutdown, close, shutdown_now},
        [](S& s) { wake_all(s); });
  after({started_busy, started_idle},
        [](S& s) { wake_all(s, s.workers() > s.core_size); });
  after({finish, remove},
        [](S& s) { tell_one_submitter(s, true); });
  after({resize, set_core_timeout, shutdown, close, shutdown_now, started_busy, started_idle,
         start_fails_queued, start_fails_refused, start_fails_idle,
         retire_surplus, retire_drained, retire_expired},
        [](S& s) { tell_all_submitters(s); });
  after({finish, remove, start_fails_refused, shutdown_now},
        [](S& s) { tell_if_idle(s); });
  after({terminate},
        [](S& s) { s.end_waiters = 0; });
}

// ---- Steps that the rules do not see. A thread "stirs" by a timeout, or for no reason.

auto finds_nothing(const auto& s) {
  return s.looking() > 0 && !has_surplus(s) && queued(s) == 0 && is_running(s);
}

template <class S, class A = typename S::arguments>
fine_steps<S> worker_sleep_steps() {
  return {
      {"sleep",
       [](const S& s, const A&) { return finds_nothing(s); },
       [](S& s, const A&) {
         s.asleep += 1;
         s.untimed = s.untimed || (!s.core_timeout && s.workers() <= s.core_size);
       }},
      {"sleeper_wakes",
       [](const S& s, const A&) { return s.woken > 0; },
       [](S& s, const A&) { s.woken -= 1; s.searching -= 1; }},
      {"sleeper_stirs",
       [](const S& s, const A&) { return s.asleep > 0; },
       [](S& s, const A&) { s.asleep -= 1; }},
      {"spin",
       [](const S& s, const A&) { return finds_nothing(s) && s.spinning == 0; },
       [](S& s, const A&) { s.spinning += 1; s.searching += 1; s.spinner_called = false; }},
      {"spin_ends",
       [](const S& s, const A&) { return s.spinning > 0; },
       [](S& s, const A&) { s.spinning -= 1; s.searching -= 1; }},
  };
}

template <class S, class A = typename S::arguments>
fine_steps<S> caller_sleep_steps() {
  return {
      {"submitter_stirs",
       [](const S& s, const A&) { return s.blocked > 0; },
       [](S& s, const A&) { s.blocked -= 1; }},
      {"submit_throws",  // It has no memory for a worker, or for its place in the queue.
       [](const S& s, const A& a) { return could_submit(s, a); },
       [](S& s, const A& a) { s.told -= one_if(a.told); },
       [](S& s, const A& a) { tell_one_submitter(s, is_open(s, a) && would_queue(s) && s.live() > 0); }},
      {"idle_waiter_sleeps",
       [](const S& s, const A&) { return !is_idle(s); },
       [](S& s, const A&) { s.idle_waiters += 1; }},
      {"idle_waiter_stirs",
       [](const S& s, const A&) { return s.idle_waiters > 0; },
       [](S& s, const A&) { s.idle_waiters -= 1; }},
      {"end_waiter_sleeps",
       [](const S& s, const A&) { return s.state != run_state::terminated; },
       [](S& s, const A&) { s.end_waiters += 1; }},
      {"end_waiter_stirs",
       [](const S& s, const A&) { return s.end_waiters > 0; },
       [](S& s, const A&) { s.end_waiters -= 1; }},
  };
}

// ---- The shortcuts. They know the queue only as their own end sees it, and use no rule's text.

template <class S, class A = typename S::arguments>
fine_steps<S> shortcut_steps() {
  return {
      {"just_enqueue",
       [](const S& s, const A&) {
         return s.state == run_state::running && s.live() > 0 &&
                s.workers() >= choose(s.grow_first, s.max_size, s.core_size) &&
                (!s.bounded || s.tail_sees < s.capacity) && !needs_searcher(s);
       },
       [](S& s, const A& a) { s.add(place::queue, a.task); },
       [](S& s, const A&) { call_spinner(s, true); },
       {rule::submit_queues}},
      {"finish_and_take",
       [](const S& s, const A&) { return s.busy > 0 && s.head_sees > 0 && s.live() <= s.max_size; },
       [](S& s, const A&) { s.completed += 1; s.drop(place::queue, s.head()); },
       [](S& s, const A&) { tell_one_submitter(s, true); },
       {rule::finish, rule::take}},
      {"reconcile",  // Under both halves, at any time.
       [](const S&, const A&) { return typename S::truth(true); },
       [](S& s, const A&) { s.head_sees = s.tail_sees = queued(s); }},
  };
}

// clang-format on

template <class S>
fine_steps<S> write_fine_steps() {
  fine_steps<S> steps;
  for (const rule_label& r : rules) steps.push_back(step_of<S>(r.id));
  define_wake_ups(steps);
  for (const auto& more : {worker_sleep_steps<S>(), caller_sleep_steps<S>(), shortcut_steps<S>()}) {
    steps.insert(steps.end(), more.begin(), more.end());
  }
  return steps;
}

}  // namespace tidypool::model
