#include "proptests/pools/judge/promises.hpp"

#include <algorithm>
#include <array>
#include <set>
#include <utility>

namespace tidypool::history {
namespace {

using breach = std::optional<finding>;

bool is_return(const event& e, op what) { return e.kind == kind::ret && e.op == what; }

// A shutdown_now that gives no list has dropped whatever was queued, and said so.
bool dropped_unseen(const event_index& d, const life& one) {
  return d.blind_stop != never && one.submit < d.blind_stop;
}

// A call that began before a slice does not say which task it took or interrupted.
bool hit_unseen(const event_index& d, const life& one) {
  return d.lenient && d.blind_aim != never && one.submit < d.blind_aim;
}

// A slice shows nothing of a call that it lies wholly within.
bool may_hide_a_call(const event_index& d) { return d.lenient && d.quiescent == never; }

// A call that is open at the end may yet take a task. Of a slice, that is one more excuse.
bool heeds_open_calls(const event_index& d) { return d.lenient || !d.log.partial; }

bool may_have_ended_before(const event_index& d) {
  return d.lenient && std::ranges::find(d.lives, result::accepted, &life::outcome) == d.lives.end();
}

// An open call may yet hand a task back, so termination alone does not make it lost.
breach no_task_lost(const event_index& d) {
  if (may_hide_a_call(d)) return {};
  for (const life& one : d.lives) {
    if (!is_owed(d, one)) continue;
    const moment closed = heeds_open_calls(d) ? d.last_calm : d.size();
    const bool terminated = std::max(d.termination(), one.answer) <= closed;
    if (!terminated && d.quiescent == never) continue;
    return make_finding(
        d.called(one) + " was accepted and never ran",
        {one.submit, one.answer, d.shutdown_called, terminated ? d.termination() : d.quiescent});
  }
  return {};
}

std::string fate_at(const event_index& d, moment at) {
  if (d[at].kind == kind::start) return "ran";
  if (d[at].kind == kind::dropped) return "was dropped";
  if (d[at].op == op::shutdown_now) return "was handed back";
  return d[at].op == op::remove ? "was removed" : "was cancelled";
}

finding repeated_wrongly(const event_index& d, const life& one) {
  const std::string what =
      d[one.forbade].kind == kind::start
          ? " ran twice at once"
          : " " + fate_at(d, one.again) + " after it " + fate_at(d, one.forbade);
  return make_finding(d.called(one) + what, {one.submit, one.forbade, one.again});
}

breach runs_at_most_once(const event_index& d) {
  for (const life& one : d.lives) {
    if (one.repeats && one.again != never) return repeated_wrongly(d, one);
    if (one.repeats) continue;
    // What its owner does with a task that was refused or given back is no fate.
    const bool given_back = refusal(one.outcome) || std::min(one.left, one.cancelled) != never;
    std::array fates{one.start, one.left != never ? one.left : one.cancelled, one.again,
                     given_back ? never : one.outside, given_back ? never : one.outside_again};
    if (std::ranges::count(fates, never) >= std::ssize(fates) - 1) continue;
    std::ranges::sort(fates);
    const std::string first = fate_at(d, fates[0]), second = fate_at(d, fates[1]);
    return make_finding(
        d.called(one) + " " + first + (first == second ? " twice" : " and also " + second),
        {one.submit, fates[0], fates[1]});
  }
  return {};
}

breach refused_never_runs(const event_index& d) {
  for (const life& one : d.lives) {
    if (!refusal(one.outcome) || one.start == never) continue;
    return make_finding(
        d.called(one) + " ran, though its submit returned " + std::string(name(one.outcome)),
        {one.submit, one.answer, one.start});
  }
  return {};
}

// The event after which the pool must refuse the task. A slice may lack the shutdown.
moment closed_to(const event_index& d, const life& one) {
  const moment returned = d.is_spared(one) ? d.stop_returned : d.shutdown_returned;
  return d.log.partial && one.submit > d.termination() ? d.termination() : returned;
}

bool is_late(const event_index& d, const life& one) {
  return !one.inherited() && one.submit > closed_to(d, one);
}

breach no_admission_after_shutdown(const event_index& d) {
  for (const life& one : d.lives) {
    if (!one.accepted() || !is_late(d, one)) continue;
    const moment closed = closed_to(d, one);
    const bool has_ended = closed == d.termination();
    return make_finding(
        d.called(one) + " was submitted after " +
            (has_ended ? "the pool had terminated" : "a shutdown had returned") +
            ", and was accepted",
        {d.partner(closed), closed, one.submit, one.answer != never ? one.answer : one.start});
  }
  return {};
}

// Whether a call that began after termination found a queued task or started a worker.
bool shows_life(const event_index& d, const event& returned) {
  if (returned.op == op::prestart_all) return returned.value > 0;
  if (returned.op == op::shutdown_now) return !d.log.handed_back(returned).empty();
  return (returned.op == op::remove || returned.op == op::prestart_one) &&
         returned.result == result::yes;
}

breach terminated_means_no_workers(const event_index& d) {
  const moment termination = d.termination();
  if (termination == never) return {};
  for (moment at = 0; at < d.size(); ++at) {
    const event& e = d[at];
    if (e.kind == kind::terminated && e.value > 0) {
      return make_finding("the pool terminated with a worker count of " + std::to_string(e.value),
                          {at});
    }
    if (d.notes[at].on_worker && d.partner(at) > termination) {
      const char* how = at < termination ? " was still running when" : " started after";
      return make_finding(d.called(d.lives[d.notes[at].life]) + how + " the pool terminated",
                          {at, termination, d.partner(at)});
    }
    if (e.kind == kind::ret && d.partner(at) > termination && shows_life(d, e)) {
      return make_finding(std::string(name(e.op)) +
                              " shows a queued task or a worker in a pool that had terminated",
                          {termination, d.partner(at), at});
    }
  }
  return {};
}

// With no hook, a pool can terminate unseen. Only a wait that failed or hung once the pool had
// nothing left to do speaks against it.
breach terminates(const event_index& d) {
  if (d.quiescent == never || d.shutdown_called == never || d.termination() != never) return {};
  moment work_over = d.shutdown_called, wait = never;
  for (moment at = 0; at < d.size(); ++at) {
    const bool may_be_work =
        d.notes[at].on_worker || (d[at].kind == kind::start && d.life_at(at).inherited());
    if (may_be_work) work_over = std::max(work_over, d.partner(at));
    const bool waits = d[at].kind == kind::call && d[at].op == op::await_termination &&
                       d.result_of(at) != result::error;
    if (waits && (wait == never || d.partner(at) > d.partner(wait))) wait = at;
  }
  const bool waited_in_vain = wait != never && d.partner(wait) > work_over;
  if (work_over == never || !(d.log.hook || waited_in_vain)) return {};
  if (may_have_ended_before(d)) return {};  // A wait can still fail while the hook runs.
  return make_finding(
      "the pool was shut down and no task was running, but it never terminated",
      {d.shutdown_called, work_over, wait, wait != never ? d.partner(wait) : never, d.quiescent});
}

breach terminated_once(const event_index& d) {
  if (d.awaited < d.hook && ((d.log.hook && !may_have_ended_before(d)) || d.hook != never)) {
    return make_finding("await_termination succeeded before the termination hook had run",
                        {d.partner(d.awaited), d.awaited, d.hook});
  }
  for (moment at = d.hook; at < d.size(); ++at) {
    if (d[at].kind != kind::terminated || at == d.hook) continue;
    return make_finding("the termination hook ran twice", {d.hook, at});
  }
  return {};
}

breach state_only_advances(const event_index& d) {
  const bool shows_every_shutdown = !d.lenient || (d.shows_running && d.quiescent != never);
  if (d.termination() < d.shutdown_called && shows_every_shutdown) {
    return make_finding("the pool terminated before any shutdown call",
                        {d.termination(), d.shutdown_called});
  }
  for (moment at = d.awaited; at < d.size(); ++at) {
    if (is_return(d[at], op::await_termination) && d[at].result == result::no &&
        d.partner(at) > d.awaited) {
      return make_finding("a wait for termination failed that began after one had succeeded",
                          {d.awaited, d.partner(at), at});
    }
  }
  return {};
}

breach shutdown_spares_tasks(const event_index& d) {
  if (may_hide_a_call(d)) return {};
  for (const life& one : d.lives) {
    if (one.interrupted == never || one.provoked || one.outside != never) continue;
    if (hit_unseen(d, one)) continue;
    return make_finding(
        d.called(one) + " was interrupted, with no shutdown_now and no interrupt aimed at it",
        {one.start, d.shutdown_called < one.interrupted ? d.shutdown_called : never,
         one.interrupted});
  }
  return {};
}

// A task logs only the interrupts that it looks for, so silence counts only if all tasks look.
breach stop_interrupts_tasks(const event_index& d) {
  if (!d.log.interrupts) return {};
  for (const life& one : d.lives) {
    if (one.end == never || one.end < d.stop_returned || one.interrupted != never) continue;
    if (d.lenient && one.inherited()) continue;
    return make_finding(
        d.called(one) + " ran on after shutdown_now returned, and was never interrupted",
        {one.start, d.partner(d.stop_returned), d.stop_returned, one.end});
  }
  return {};
}

// The first call that never returned and may have taken tasks off the queue.
moment first_unreturned_taker(const event_index& d) {
  const bool evicts = !d.log.config || d.log.config->on_reject == model::policy::discard_oldest;
  for (moment at = d.last_calm; at < d.size(); ++at) {
    if (d[at].kind != kind::call || d.partner(at) != never) continue;
    const op what = d[at].op;
    if (what == op::shutdown_now || what == op::remove || what == op::cancel) return at;
    if (what == op::submit && evicts) return at;
  }
  return never;
}

breach idle_means_no_tasks(const event_index& d) {
  const moment taker = heeds_open_calls(d) ? first_unreturned_taker(d) : never;
  // The earliest that the pool can have been done with a task.
  const auto done = [&](const life& one) {
    if (one.start != never) return one.end;
    const moment shown = std::min(one.outside, one.left_since);
    if (one.left != never) return shown;
    // A cancel also succeeds on a task that another call has taken.
    if (may_hide_a_call(d) || hit_unseen(d, one)) return moment{0};
    return std::min({shown, taker, dropped_unseen(d, one) ? d.stop_called : never});
  };
  struct work {
    moment known = 0, start = never, end = never, done = 0;
  } last;  // Of the work that is known so far, the last to be done.
  for (moment at = 0; at < d.size(); ++at) {
    if (d.notes[at].life != nobody) {
      const life& one = d.life_at(at);
      // A periodic task keeps no pool busy between its runs.
      if (one.repeats && d.notes[at].on_worker && d.partner(at) > last.done) {
        last = {at, at, d.partner(at), d.partner(at)};
      } else if (!one.repeats && one.accepted_by() == at && done(one) > last.done) {
        last = {at, one.start, one.end, done(one)};
      }
    }
    if (d[at].kind != kind::call || d[at].op != op::wait_idle) continue;
    const moment returned = d.partner(at);
    if (last.done <= returned || !success(d.result_of(at))) continue;
    const char* how = last.start < returned ? " was still running" : " had yet to run";
    return make_finding("wait_idle returned while " + d.called(d.life_at(last.known)) + how,
                        {last.known, at, returned, last.start, last.end});
  }
  return {};
}

bool takes_a_task(const event_index& d) {
  return std::ranges::any_of(d.lives,
                             [](const life& l) { return !l.inherited() && !refusal(l.outcome); });
}

// A slice passes with tasks still waiting, so only one that reaches the end could show a loss.
bool settles_a_task(const event_index& d) {
  const bool has_end = std::min(d.termination(), d.quiescent) != never;
  return takes_a_task(d) && (!d.log.partial || has_end);
}

bool refuses_a_task(const event_index& d) {
  return std::ranges::any_of(d.lives, refusal, &life::outcome);
}

bool submits_late(const event_index& d) {
  return std::ranges::any_of(d.lives, [&](const life& l) { return is_late(d, l); });
}

bool has_ended(const event_index& d) { return d.termination() != never; }
bool has_hook(const event_index& d) { return d.hook != never; }

// A wait with no time limit shows nothing of the state before the shutdown, or after its own end.
bool shows_state(const event_index& d) {
  return has_hook(d) || std::ranges::any_of(d.log.events, [](const event& e) {
           return is_return(e, op::await_termination) && e.result == result::no;
         });
}

bool shows_interrupts(const event_index& d) {
  return std::ranges::any_of(d.lives, [&](const life& l) {
    return l.start != never && (d.log.interrupts || l.interrupted != never);
  });
}

bool stops_a_task(const event_index& d) {
  return std::ranges::any_of(
      d.lives, [&](const life& l) { return l.end != never && l.end > d.stop_returned; });
}

bool waits_for_a_task(const event_index& d) {
  moment first = never;
  for (const life& one : d.lives) first = std::min(first, one.accepted_by());
  for (moment at = first; at < d.size(); ++at) {
    if (d[at].kind == kind::call && d[at].op == op::wait_idle) return true;
  }
  return false;
}

}  // namespace

std::span<const promise_check> promise_checks() {
  using model::promise;
  static constexpr auto checks = std::to_array<promise_check>({
      {promise::no_task_lost, no_task_lost, settles_a_task},
      {promise::runs_at_most_once, runs_at_most_once, takes_a_task},
      {promise::refused_never_runs, refused_never_runs, refuses_a_task},
      {promise::no_admission_after_shutdown, no_admission_after_shutdown, submits_late},
      {promise::terminated_means_no_workers, terminated_means_no_workers, has_ended},
      {promise::terminates, terminates, has_ended},
      {promise::terminated_once, terminated_once, has_hook},
      {promise::state_only_advances, state_only_advances, shows_state},
      {promise::shutdown_spares_tasks, shutdown_spares_tasks, shows_interrupts},
      {promise::stop_interrupts_tasks, stop_interrupts_tasks, stops_a_task},
      {promise::idle_means_no_tasks, idle_means_no_tasks, waits_for_a_task},
  });
  return checks;
}

std::optional<finding> hung_call(const event_index& d, bool blames_a_loss) {
  if (d.quiescent == never || d.last_calm == d.quiescent) return {};
  std::optional<finding> found;
  std::set<id> threads;  // A call waits for those within it, so only the innermost counts.
  for (moment at = d.quiescent; at-- > d.last_calm;) {
    if (d[at].kind != kind::call || d.partner(at) != never) continue;
    const op what = d[at].op;
    if (!threads.insert(d[at].thread).second) continue;
    if (what == op::await_termination && d.shutdown_called == never) continue;
    if (blames_a_loss && (what == op::wait_idle || what == op::submit)) continue;
    const bool closes = shuts_down(what) || what == op::await_termination;
    found = make_finding((closes ? "the pool was shut down and no" : "no") +
                             std::string(" task was running, but ") + std::string(name(what)) +
                             " never returned",
                         {at, d.quiescent});
    found->promise = closes ? model::name(model::promise::terminates) : hang;
    if (!closes) break;  // No waiver hides this one.
  }
  return found;
}

bool is_owed(const event_index& d, const life& one) {
  if (hit_unseen(d, one) || (one.repeats && d.shutdown_called != never)) return false;
  return one.accepted() && one.start == never && one.left_since == never &&
         one.outside >= std::max(d.termination(), one.answer) && !dropped_unseen(d, one);
}

finding make_finding(std::string what, std::initializer_list<moment> evidence) {
  std::vector<std::size_t> places(evidence.begin(), evidence.end());
  std::erase(places, never);
  std::ranges::sort(places);
  places.erase(std::unique(places.begin(), places.end()), places.end());
  return {.promise = {}, .what = std::move(what), .evidence = std::move(places)};
}

}  // namespace tidypool::history
