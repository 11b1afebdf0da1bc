// The two lemmas about the finer model, as predicates. What is owed to a sleeper is asked of the
// rules themselves, so a mistake in the finer model cannot excuse itself here.

#include "models/proof/fine_claims.hpp"

namespace tidypool::proof {
namespace {

using fine_call = fine_state::arguments;
using model::step_named;

truth same(auto for_each, const auto& a, const auto& b) {
  truth all = true;
  for_each([&](const std::string&, const auto& x, const auto& y) { all = all && x == y; }, a, b);
  return all;
}

counted_state::arguments about_another_task(counted_state::arguments a) {
  a.task = false;
  return a;
}

truth rules_allow(rule r, const fine_state& s, const fine_call& a) {
  return term_rules().guard(r, as_the_rules_see(s), about_another_task(a));
}

number queue_size(const fine_state& s) { return s.size(place::queue); }

// A spin ends soon by itself, but that is a timeout, and may not be relied on.
number unprompted(const fine_state& s) {
  return s.asleep + choose(s.spinner_called, {0}, s.spinning);
}

truth sleepers_add_up(const fine_state& s) {
  return s.looking() >= 0 && s.asleep >= 0 && s.woken >= 0 && s.spinning >= 0 && s.spinning <= 1 &&
         s.searching == s.woken + s.spinning && s.blocked >= 0 && s.told >= 0 &&
         s.idle_waiters >= 0 && s.end_waiters >= 0;
}

truth blocked_with_cause(const fine_state& s) {
  const truth awaits_start = rules_allow(rule::submit_waits, s, {{.subtask = true}});
  const truth room_is_promised = s.on_reject == model::policy::block && s.bounded &&
                                 s.workers() >= s.max_size &&
                                 s.capacity + s.idle - queue_size(s) <= s.told;
  const truth open = s.state == run_state::running ||
                     (s.state == run_state::shutdown && (s.finish_subtasks || s.closing));
  return implies(s.outsiders, s.state == run_state::running) && implies(s.tryers, awaits_start) &&
         implies(s.blocked > 0, open && (awaits_start || room_is_promised));
}

// Whether the step applies, and leaves one more worker looking.
truth brings_a_worker(const fine_step& step, const fine_state& s, const fine_call& a) {
  return step.guard(s, a) && step.after(s, a).looking() == s.looking() + 1;
}

truth a_worker_will_step(const fine_state& s, const fine_call& a, const fine_steps& steps) {
  const truth one_comes =
      s.looking() > 0 || brings_a_worker(step_named(steps, "sleeper_wakes"), s, a) ||
      (s.spinner_called && brings_a_worker(step_named(steps, "spin_ends"), s, a));
  const truth may_rest = step_named(steps, "sleep").guard(s, a) ||  //
                         step_named(steps, "spin").guard(s, a);
  truth all = true;
  for (const rule r : {rule::take, rule::retire_surplus, rule::retire_drained}) {
    const truth lookers_step = implies(s.looking() > 0, step_named(steps, name(r)).guard(s, a));
    all = all && implies(rules_allow(r, s, a), one_comes && lookers_step && !may_rest);
  }
  return all;
}

truth a_submitter_will_step(const fine_state& s, const fine_call& a, const fine_steps& steps) {
  const truth may_sleep_on =
      rules_allow(rule::submit_waits, s, a) || rules_allow(rule::policy_block, s, a);
  return implies(s.blocked > 0 && could_be_a_sleeper(s, a) && a.told && !a.wedged && !may_sleep_on,
                 step_named(steps, "submit_queues").guard(s, a));
}

truth shortcuts_commute(const fine_state& s, const fine_call& a, const fine_steps& steps) {
  const fine_step& tail = step_named(steps, "just_enqueue");
  const fine_step& head = step_named(steps, "finish_and_take");
  const fine_state tail_first = tail.after(s, a);
  const fine_state head_first = head.after(s, a);
  return implies(tail.guard(s, a), head.guard(tail_first, a) == head.guard(s, a)) &&
         implies(head.guard(s, a), tail.guard(head_first, a) == tail.guard(s, a)) &&
         implies(tail.guard(s, a) && head.guard(s, a),
                 same(model::for_each_fine_field, head.after(tail_first, a),
                      tail.after(head_first, a)));
}

}  // namespace

counted_state as_the_rules_see(const fine_state& s) {
  counted_state seen = new_pool();
  model::for_each_variable([](const std::string&, auto& to, const auto& from) { to = from; }, seen,
                           s);
  return seen;
}

truth refines_rules(const fine_step& step, const fine_state& s, const fine_call& a) {
  counted_state seen = as_the_rules_see(s);
  truth allowed = true;
  for (const rule r : step.stands_for) {
    allowed = allowed && term_rules().guard(r, seen, about_another_task(a));
    term_rules().update(r, seen, about_another_task(a));
  }
  return allowed && same(model::for_each_variable, seen, as_the_rules_see(step.after(s, a)));
}

// clang-format off

std::vector<fine_invariant> fine_invariants() {
  using S = const fine_state&;
  return {
      {no_lost_wake_up, "no count of threads is negative, and `searching` is exact",
       sleepers_add_up},
      {no_lost_wake_up, "beside a queued task a spinner is called, and not all idle workers sleep",
       [](S s) {
         return implies(queue_size(s) > 0, unprompted(s) == s.asleep &&
                                           (s.asleep == 0 || s.asleep < s.idle));
       }},
      {no_lost_wake_up, "no worker sleeps or spins on after a shutdown, or with more live than max_size",
       [](S s) {
         return implies(unprompted(s) > 0, s.state == run_state::running && s.live() <= s.max_size);
       }},
      {no_lost_wake_up, "with more workers live than core_size, or core_timeout, each sleeper has a deadline",
       [](S s) { return implies(s.untimed, !s.core_timeout && s.live() <= s.core_size); }},
      {no_lost_wake_up, "a submitter sleeps only for a start, or while another is told of each free place",
       blocked_with_cause},
      {no_lost_wake_up, "nobody sleeps in wait_idle while the pool has no task",
       [](S s) {
         return implies(s.idle_waiters > 0, queue_size(s) + s.busy + s.size(place::first_task) > 0);
       }},
      {no_lost_wake_up, "nobody sleeps in await_termination once the pool has terminated",
       [](S s) { return implies(s.end_waiters > 0, s.state != run_state::terminated); }},
      {shortcuts_refine_rules, "the head never thinks the queue longer than it is, nor the tail shorter",
       [](S s) { return s.head_sees <= queue_size(s) && queue_size(s) <= s.tail_sees; }},
  };
}

std::vector<fine_corollary> fine_corollaries() {
  return {
      {no_lost_wake_up,
       "if the rules allow a take or an untimed retirement, a worker is coming, and cannot rest instead",
       a_worker_will_step},
      {no_lost_wake_up,
       "if the rules would decide a sleeping submitter's call, one that was told can queue its task",
       a_submitter_will_step},
      {shortcuts_refine_rules,
       "neither shortcut changes the other's guard, and their order makes no difference",
       shortcuts_commute},
  };
}

// clang-format on

}  // namespace tidypool::proof
