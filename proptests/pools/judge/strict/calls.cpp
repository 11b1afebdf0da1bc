// Which of the model's rules a logged call stands for, and whether the rule gives the logged
// result.
#include "proptests/pools/judge/strict/model_run.hpp"

namespace tidypool::history {

using model::place;
using model::promise;
using model::rule;

namespace {

// A call whose rule has no case in `is_query`, `agrees` and `decide` would be judged as another.
constexpr std::array known_rules{rule::submit_queues,
                                 rule::remove,
                                 rule::prestart,
                                 rule::resize,
                                 rule::set_core_timeout,
                                 rule::shutdown,
                                 rule::shutdown_now,
                                 rule::interrupt,
                                 rule::wait_idle,
                                 rule::await_termination,
                                 rule::finish,
                                 rule::retire_expired,
                                 rule::close};
static_assert(std::ranges::all_of(harness::calls,
                                  [](const harness::call_info& call) {
                                    return (call.usage & harness::in_history) == 0 ||
                                           std::ranges::count(known_rules, call.rule) > 0;
                                  }),
              "the strict search needs a case for each call that histories log");

rule rule_of(const event& call) { return *info(call.op).rule; }

}  // namespace

// Whether the call's result shows that it changed nothing.
bool model_run::is_query(moment call) const {
  const result outcome = d_.result_of(call);
  switch (rule_of(d_[call])) {
    case rule::submit_queues:
      return outcome != result::none && outcome != result::accepted && outcome != result::error;
    case rule::prestart:
      return outcome == result::no;
    case rule::interrupt:
    case rule::await_termination:
    case rule::wait_idle:
    case rule::finish:
    case rule::retire_expired:
      return true;
    default:
      return outcome == result::no || outcome == result::error;
  }
}

void model_run::answer(std::uint32_t slot) {
  if (is_undecided(slot) && is_query(call_in(slot)) && agrees(call_in(slot))) set(slot, decided, 1);
}

// Whether a query would give its logged result now.
bool model_run::agrees(moment call) {
  const id task = d_.notes[call].life;
  const result outcome = d_.result_of(call);
  if (outcome == result::error || d_.partner(call) == never) return true;
  switch (rule_of(d_[call])) {
    case rule::submit_queues: {
      const snapshot before = save();
      if (submit(call, std::nullopt)) return true;
      restore(before);
      return false;
    }
    case rule::remove:
      return !pool_.allows(rule::remove, {.task = task});
    case rule::prestart:
      return !pool_.allows(rule::prestart);
    case rule::interrupt:
      if (outcome != result::yes)
        return outcome != result::no || !pool_.holds(place::running, task);
      return pool_.allows(rule::interrupt, {.task = task}) ||
             pool_.holds(place::first_task, task) ||
             (pool_.holds(place::finished, task) && pool_.ended() > 0);
    case rule::await_termination:
      return success(outcome) ? pool_.state >= model::run_state::tidying
                              : !pool_.allows(rule::await_termination);
    case rule::wait_idle:  // It may also wait for a first task that is not yet accepted.
      return success(outcome) ? pool_.allows(rule::wait_idle)
                              : !pool_.allows(rule::wait_idle) || pool_.size(place::first_task) > 0;
    default:
      return true;
  }
}

bool model_run::decide(std::uint32_t slot, std::optional<promise> breaking) {
  const moment call = call_in(slot);
  const event& e = d_[call];
  if (rule_of(e) == rule::prestart) return prestart(slot);
  const model::count starting = pool_.starting;
  if (submits(e.op)) {
    if (!submit(call, breaking)) return false;
  } else if (rule_of(e) == rule::remove) {
    if (!remove(call)) return false;
  } else if (e.op == op::shutdown_now) {
    if (!stop(call)) return false;
  } else if (rule_of(e) == rule::resize) {
    resize(e);
  } else {
    pool_.fire(rule_of(e), {.core_timeout = e.value > 0});
  }
  set(slot, decided, 1);
  set(slot, starts_pending, static_cast<std::uint32_t>(pool_.starting - starting));
  return true;
}

// A waiver is used by asking the rules what a roomier pool would do.
bool model_run::submit(moment call, std::optional<promise> breaking) {
  const id task = d_.notes[call].life, oldest = pool_.head();
  traced_pool asked = pool_;
  const traced_pool::arguments given{
      .task = task,
      .subtask = d_.lives[task].subtask,
      .trying = d_[call].op == op::try_submit,
      // A log does not show whether the other tasks' submits have begun to wait.
      .wedged = d_.lives[task].outcome == result::ran_in_caller};
  if (breaking == promise::within_capacity) asked.bounded = false;
  if (breaking == promise::within_max_size) {
    if (pool_.workers() < pool_.max_size || d_.lives[task].start == never) return false;
    asked.core_size = asked.max_size = pool_.workers() + 1;
  }
  const rule applies = asked.submit_rule(given);
  if (breaking) {
    if (applies == pool_.submit_rule(given)) return false;
    violations_.push_back({*breaking, at_, task});
  }
  // A submit that would wait for its own thread factory throws instead.
  if (model::waits(applies)) return d_.lives[task].outcome == result::error;
  if (applies == rule::policy_discard_oldest && d_.partner(call) != never &&
      (d_.lives[oldest].left == never || d_[d_.lives[oldest].left].kind != kind::dropped)) {
    return false;
  }
  if (pool_.state == model::run_state::running) {
    if (pool_.workers() >= pool_.max_size) at_stake_.add(promise::within_max_size);
    const bool is_full = pool_.size(place::queue) >= pool_.capacity + pool_.idle;
    if (pool_.bounded && is_full && pool_.workers() > 0) at_stake_.add(promise::within_capacity);
  }
  asked.fire(applies, given);
  asked.bounded = pool_.bounded;
  asked.core_size = pool_.core_size;
  asked.max_size = pool_.max_size;
  pool_ = asked;
  return landed_as_logged(task);
}

bool model_run::landed_as_logged(id task) {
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
      at_stake_.add(promise::queue_is_served);
      if (pool_.size(place::queue) > 1) at_stake_.add(promise::fifo);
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

bool model_run::remove(moment call) {
  const id task = d_.notes[call].life;
  if (task == nobody) return true;
  if (pool_.fire(rule::remove, {.task = task})) {
    const life& one = d_.lives[task];
    return one.start == never && (one.left == never || one.left == d_.partner(call));
  }
  return d_.partner(call) == never || (d_[call].op == op::cancel && has_left(task));
}

bool model_run::stop(moment call) {
  const moment returned = d_.partner(call);
  if (returned != never && d_[returned].value >= 0) {
    if (pool_.size(place::queue) != std::ssize(d_.log.handed_back(d_[returned]))) return false;
    for (id task = pool_.head(); task != nobody; task = pool_.behind(task)) {
      const id next = pool_.behind(task);
      if (d_.lives[task].left != returned) return false;
      if (next == nobody || d_.lives[task].rank < d_.lives[next].rank) continue;
      if (!may_overtake(next, task)) return false;
      violations_.push_back({promise::fifo, at_, next, task});
    }
  }
  return pool_.fire(rule::shutdown_now);
}

// One step of a prestart: another worker, or the finding that there are to be no more.
bool model_run::prestart(std::uint32_t slot) {
  const moment call = call_in(slot);
  const bool just_one = d_[call].op == op::prestart_one;
  const bool counted = d_.partner(call) != never && d_.result_of(call) != result::error;
  const model::count made = get(slot, starts_made);
  // Workers may retire as fast as they start, so prestart_all can stop at core_size of them.
  const model::count enough = just_one ? 1 : pool_.core_size;
  const model::count wanted = counted && !just_one ? d_[d_.partner(call)].value : enough;
  const model::count in_bulk =
      std::min(wanted - made, pool_.core_size - pool_.workers()) - most_single_starts;
  if (in_bulk > 0 && get(slot, a_start_failed) == 0 && pool_.allows(rule::prestart)) {
    pool_.idle += in_bulk;  // As many times prestart and started_idle.
    set(slot, starts_made, static_cast<std::uint32_t>(made + in_bulk));
    return true;
  }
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
void model_run::resize(const event& call) {
  traced_pool::arguments sizes{.core_size = pool_.core_size, .max_size = pool_.max_size};
  (call.op == op::set_max_size ? sizes.max_size : sizes.core_size) = call.value;
  if (call.op == op::resize) sizes.max_size = call.max_size;
  pool_.fire(rule::resize, sizes);
}

bool model_run::end_start(std::uint32_t slot, bool succeeds) {
  const moment call = call_in(slot);
  const op what = d_[call].op;
  set(slot, starts_pending, get(slot, starts_pending) - 1);
  if (submits(what)) {
    const traced_pool::arguments first{.task = d_.notes[call].life,
                                       .subtask = d_.life_at(call).subtask};
    if (succeeds) {
      pool_.fire(rule::started_busy, first);
    } else if (!pool_.fire(rule::start_fails_queued, first)) {
      pool_.fire(rule::start_fails_refused, first);
    }
    return landed_as_logged(first.task);
  }
  if (!succeeds && (info(what).rule == rule::prestart)) {
    if (d_.partner(call) != never && d_.result_of(call) != result::error) return false;
    set(slot, a_start_failed, 1);
  }
  return pool_.fire(succeeds ? rule::started_idle : rule::start_fails_idle);
}

bool model_run::take(id task, std::optional<promise> breaking) {
  if (!may_run(task)) return false;
  for (id ahead = pool_.head(); waived_.only_overlapping && ahead != task;
       ahead = pool_.behind(ahead)) {
    if (!may_overtake(task, ahead)) return false;
  }
  if (task != pool_.head()) {
    violations_.push_back({promise::fifo, at_, task, pool_.head()});
    pool_.move_to_front(task);
  }
  const model::count max_size = pool_.max_size;
  if (breaking == promise::within_max_size) pool_.max_size = pool_.workers();
  const bool taken = pool_.fire(rule::take);
  pool_.max_size = max_size;
  return taken;
}

bool model_run::may_overtake(id task, id ahead) const {
  return waived_.has(promise::fifo) &&
         (!waived_.only_overlapping || d_.lives[task].submit < d_.lives[ahead].answer);
}

// A worker gets a task only if the log runs it, or stops short, and only once its thread is free.
bool model_run::may_run(id task) const {
  const life& one = d_.lives[task];
  if (one.start != never) return one.worker_free < at_;
  return std::min({one.left_since, one.outside, d_.quiescent, d_.termination()}) == never;
}

}  // namespace tidypool::history
