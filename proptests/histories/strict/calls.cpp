// Which of the model's rules a logged call stands for, and whether the rule gives the logged
// result.
#include "proptests/histories/strict/walk.hpp"

namespace tidypool::history {

using model::place;
using model::promise;
using model::rule;

// Whether the call's result shows that it changed nothing.
bool walk::is_query(moment call) const {
  const result outcome = d_.result_of(call);
  switch (d_[call].op) {
    case op::submit:
    case op::try_submit:
      return outcome != result::none && outcome != result::accepted && outcome != result::error;
    case op::remove:
    case op::cancel:
      return outcome == result::no || outcome == result::error;
    case op::prestart_one:
      return outcome == result::no;
    case op::prestart_all:
      return false;
    case op::interrupt:
    case op::await_termination:
    case op::wait_idle:
    case op::finish:
    case op::expire:
      return true;
    default:
      return outcome == result::error;
  }
}

void walk::answer(std::uint32_t slot) {
  if (is_undecided(slot) && is_query(call_in(slot)) && agrees(call_in(slot))) set(slot, decided, 1);
}

// Whether a query would give its logged result now.
bool walk::agrees(moment call) {
  const id task = d_.notes[call].life;
  const result outcome = d_.result_of(call);
  if (outcome == result::error || d_.partner(call) == never) return true;
  switch (d_[call].op) {
    case op::submit:
    case op::try_submit: {
      const snapshot before = save();
      if (submit(call, std::nullopt)) return true;
      restore(before);
      return false;
    }
    case op::remove:
    case op::cancel:
      return !pool_.allows(rule::remove, {.task = task});
    case op::prestart_one:
      return !pool_.allows(rule::prestart);
    case op::interrupt:
      if (outcome != result::yes)
        return outcome != result::no || !pool_.holds(place::running, task);
      return pool_.allows(rule::interrupt, {.task = task}) ||
             pool_.holds(place::first_task, task) ||
             (pool_.holds(place::finished, task) && pool_.ended() > 0);
    case op::await_termination:
      return success(outcome) ? pool_.state >= model::run_state::tidying
                              : !pool_.allows(rule::await_termination);
    case op::wait_idle:  // It may also wait for a first task that is not yet accepted.
      return success(outcome) ? pool_.allows(rule::wait_idle)
                              : !pool_.allows(rule::wait_idle) || pool_.size(place::first_task) > 0;
    default:
      return true;
  }
}

bool walk::decide(std::uint32_t slot, std::optional<promise> breaking) {
  const moment call = call_in(slot);
  const event& e = d_[call];
  if (e.op == op::prestart_one || e.op == op::prestart_all) return prestart(slot);
  const model::count starting = pool_.starting;
  if (submits(e.op)) {
    if (!submit(call, breaking)) return false;
  } else if (e.op == op::remove || e.op == op::cancel) {
    if (!remove(call)) return false;
  } else if (e.op == op::shutdown_now) {
    if (!stop(call)) return false;
  } else if (e.op == op::shutdown) {
    pool_.fire(rule::shutdown);
  } else {
    resize(e);
  }
  set(slot, decided, 1);
  set(slot, starts_pending, static_cast<std::uint32_t>(pool_.starting - starting));
  return true;
}

// A waiver is used by asking the rules what a roomier pool would do.
bool walk::submit(moment call, std::optional<promise> breaking) {
  const id task = d_.notes[call].life, oldest = pool_.head();
  traced_pool asked = pool_;
  if (d_[call].op == op::try_submit) asked.on_reject = model::policy::abort;
  if (breaking == promise::within_capacity) asked.bounded = false;
  if (breaking == promise::within_max_size) {
    if (pool_.workers() < pool_.max_size || d_.lives[task].start == never) return false;
    asked.core_size = asked.max_size = pool_.workers() + 1;
  }
  const rule applies = asked.submit_rule();
  if (breaking) {
    if (applies == pool_.submit_rule()) return false;
    liberties_.push_back({*breaking, at_, task});
  }
  // A submit that would wait for its own thread factory throws instead.
  if (model::waits(applies)) return d_.lives[task].outcome == result::error;
  if (applies == rule::policy_discard_oldest && d_.partner(call) != never &&
      (d_.lives[oldest].left == never || d_[d_.lives[oldest].left].kind != kind::dropped)) {
    return false;
  }
  asked.fire(applies, {.task = task});
  asked.on_reject = pool_.on_reject;
  asked.bounded = pool_.bounded;
  asked.core_size = pool_.core_size;
  asked.max_size = pool_.max_size;
  pool_ = asked;
  return landed_as_logged(task);
}

bool walk::landed_as_logged(id task) {
  const life& one = d_.lives[task];
  const auto said = [&](result r) { return one.answer == never || one.outcome == r; };
  switch (pool_.place_of(task)) {
    case place::first_task:
      return said(result::accepted) || said(result::error);
    case place::running:
      return said(result::accepted) && may_run(task);
    case place::queue:
      // Hindsight spares the search from finding out much later that the order was wrong.
      if (!waived_.has(promise::fifo) && latest_turn(task) < last_turn_) return false;
      last_turn_ = std::max(last_turn_, earliest_turn(task));
      return said(result::accepted);
    case place::rejected:  // A handler may throw, and so may a task that its submitter runs.
      return said(result::rejected) ||
             (said(result::error) && pool_.on_reject == model::policy::handler);
    case place::ran_in_caller:
      return said(result::ran_in_caller) || (said(result::error) && one.outside != never);
    case place::discarded:
      return said(result::discarded);
    default:
      return said(result::error);
  }
}

bool walk::remove(moment call) {
  const id task = d_.notes[call].life;
  if (task == nobody) return true;
  if (pool_.fire(rule::remove, {.task = task})) {
    const life& one = d_.lives[task];
    return one.start == never && (one.left == never || one.left == d_.partner(call));
  }
  return d_.partner(call) == never || (d_[call].op == op::cancel && has_left(task));
}

bool walk::stop(moment call) {
  const moment returned = d_.partner(call);
  if (returned != never && d_[returned].value >= 0) {
    if (pool_.size(place::queue) != std::ssize(d_.log.handed_back(d_[returned]))) return false;
    for (id task = pool_.head(); task != nobody; task = pool_.behind(task)) {
      const id next = pool_.behind(task);
      if (d_.lives[task].left != returned) return false;
      if (next == nobody || d_.lives[task].rank < d_.lives[next].rank) continue;
      if (!may_overtake(next, task)) return false;
      liberties_.push_back({promise::fifo, at_, next, task});
    }
  }
  return pool_.fire(rule::shutdown_now);
}

// One step of a prestart: another worker, or the finding that there are to be no more.
bool walk::prestart(std::uint32_t slot) {
  const moment call = call_in(slot);
  const bool just_one = d_[call].op == op::prestart_one;
  const bool counted = d_.partner(call) != never && d_.result_of(call) != result::error;
  const model::count made = get(slot, starts_made);
  // Workers may retire as fast as they start, so prestart_all can stop at core_size of them.
  const model::count enough = just_one ? 1 : pool_.core_size;
  const model::count wanted = counted && !just_one ? d_[d_.partner(call)].value : enough;
  if (made < wanted && get(slot, a_start_failed) == 0 && pool_.fire(rule::prestart)) {
    set(slot, starts_made, get(slot, starts_made) + 1);
    set(slot, starts_pending, get(slot, starts_pending) + 1);
    return true;
  }
  set(slot, decided, 1);
  if (!counted) return d_.partner(call) == never || get(slot, a_start_failed) != 0;
  return made == wanted && (made >= enough || !pool_.allows(rule::prestart));
}

// Sizes that are not valid change nothing.
void walk::resize(const event& call) {
  if (call.op == op::set_core_timeout) {
    pool_.fire(rule::set_core_timeout, {.core_timeout = call.value > 0});
    return;
  }
  traced_pool::arguments sizes{.core_size = pool_.core_size, .max_size = pool_.max_size};
  (call.op == op::set_max_size ? sizes.max_size : sizes.core_size) = call.value;
  if (call.op == op::resize) sizes.max_size = call.max_size;
  pool_.fire(rule::resize, sizes);
}

bool walk::end_start(std::uint32_t slot, bool succeeds) {
  const moment call = call_in(slot);
  const op what = d_[call].op;
  set(slot, starts_pending, get(slot, starts_pending) - 1);
  if (submits(what)) {
    const traced_pool::arguments first{.task = d_.notes[call].life};
    if (succeeds) {
      pool_.fire(rule::started_busy, first);
    } else if (!pool_.fire(rule::start_fails_queued, first)) {
      pool_.fire(rule::start_fails_refused, first);
    }
    return landed_as_logged(first.task);
  }
  if (!succeeds && (what == op::prestart_one || what == op::prestart_all)) {
    if (d_.partner(call) != never && d_.result_of(call) != result::error) return false;
    set(slot, a_start_failed, 1);
  }
  return pool_.fire(succeeds ? rule::started_idle : rule::start_fails_idle);
}

bool walk::take(id task, std::optional<promise> breaking) {
  if (!may_run(task)) return false;
  for (id ahead = pool_.head(); waived_.only_overlapping && ahead != task;
       ahead = pool_.behind(ahead)) {
    if (!may_overtake(task, ahead)) return false;
  }
  if (task != pool_.head()) {
    liberties_.push_back({promise::fifo, at_, task, pool_.head()});
    pool_.move_to_front(task);
  }
  const model::count max_size = pool_.max_size;
  if (breaking == promise::within_max_size) pool_.max_size = pool_.workers();
  const bool taken = pool_.fire(rule::take);
  pool_.max_size = max_size;
  return taken;
}

bool walk::may_overtake(id task, id ahead) const {
  return waived_.has(promise::fifo) &&
         (!waived_.only_overlapping || d_.lives[task].submit < d_.lives[ahead].answer);
}

// A worker gets a task only if the log runs it, or stops short, and only once its thread is free.
bool walk::may_run(id task) const {
  const life& one = d_.lives[task];
  if (one.start != never) return one.worker_free < at_;
  return std::min({one.left_since, one.outside, d_.quiescent, d_.termination()}) == never;
}

}  // namespace tidypool::history
