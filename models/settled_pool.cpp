#include "models/settled_pool.hpp"

#include <algorithm>
#include <stdexcept>
#include <string>

namespace tidypool::model {
namespace {

// The switches here have no default, so a new place or rule does not compile until it is handled.
admission answer_of(place reached) {
  switch (reached) {
    case place::first_task:
    case place::queue:
      return admission::accepted;
    case place::rejected:
      return admission::rejected;
    case place::discarded:
      return admission::discarded;
    case place::ran_in_caller:
      return admission::ran_in_caller;
    case place::start_failed:
      return admission::error;
    case place::submitter:
    case place::running:
    case place::finished:
    case place::handed_back:
    case place::removed:
    case place::evicted:
      break;
  }
  throw std::logic_error("a submit cannot leave its task at " + std::string(name(reached)));
}

// What makes a rule fire in lock step.
enum class cause { own_method, settling, failing_factory, nothing };

cause cause_of(rule r) {
  using enum rule;
  // clang-format off
  switch (r) {
    case submit_starts_core: case submit_queues: case submit_waits: case submit_starts_extra:
    case policy_abort: case policy_caller_runs: case policy_discard: case policy_discard_oldest:
    case policy_block: case policy_handler: case late_reject: case late_discard:
    case remove: case interrupt: case prestart: case resize: case set_core_timeout:
    case shutdown: case shutdown_now: case close: case await_termination: case wait_idle:
    case finish: case retire_expired:
      return cause::own_method;
    case started_busy: case started_idle: case take: case retire_surplus: case retire_drained:
    case hook_returns: case tidy: case terminate:
      return cause::settling;
    case start_fails_queued: case start_fails_refused: case start_fails_idle:
      return cause::failing_factory;
    case ticket_starts: case ticket_queues:
      return cause::nothing;  // Lock step has no layers.
  }
  // clang-format on
  throw std::logic_error("there is no such rule");
}

}  // namespace

admission settled_pool::submit(task t, bool subtask) {
  decide({.task = t, .subtask = subtask});
  settle();
  return answer(t);
}

void settled_pool::decide(const arguments& a) {
  const rule r = pool_.submit_rule(a);
  answers_[a.task] = admission::blocked;
  if (a.subtask) subtasks_.insert(a.task);
  note_answer(a.task, fire(r, a));
  if (waits(r)) blocked_.push_back(a.task);
}

void settled_pool::note_answer(task t, const std::vector<arrival>& arrivals) {
  const auto own = std::ranges::find(arrivals, t, &arrival::task);
  if (own != arrivals.end()) answers_[t] = answer_of(own->at);
}

void settled_pool::finish(task t) {
  fire(rule::finish, {.task = t});
  settle();
}

void settled_pool::expire() {
  while (pool_.enabled(rule::retire_expired)) fire(rule::retire_expired);
  settle();
}

count settled_pool::prestart_all() {
  count started = 0;
  while (prestart_one() && !starts_fail_) ++started;
  return started;
}

bool settled_pool::resize(count core_size, count max_size) {
  return call(rule::resize, {.core_size = core_size, .max_size = max_size});
}

std::vector<task> settled_pool::shutdown_now() {
  std::vector<task> handed_back;
  for (const arrival& moved : fire(rule::shutdown_now)) {
    if (moved.at == place::handed_back) handed_back.push_back(moved.task);
  }
  settle();
  return handed_back;
}

std::vector<arrival> settled_pool::fire(rule r, const arguments& a) {
  std::vector<arrival> arrivals = pool_.fire(r, a);
  ++fired_[std::size_t(r)];
  largest_ = std::max(largest_, pool_->workers());
  ever_interrupted_.insert(pool_->interrupted.begin(), pool_->interrupted.end());
  return arrivals;
}

bool settled_pool::call(rule r, const arguments& a) {
  if (!pool_.enabled(r, a)) return false;
  fire(r, a);
  settle();
  return true;
}

void settled_pool::settle() {
  while ((starts_fail_ && fail_a_start()) || take_an_internal_step() || unblock_a_submit()) {
  }
}

bool settled_pool::fail_a_start() {
  for (const bool subtask : {false, true}) {
    for (const auto [r, t] : pool_.enabled_steps(rule_kind::event, {.subtask = subtask})) {
      if (cause_of(r) != cause::failing_factory) continue;
      if (takes_task(r) && subtask != subtasks_.contains(t)) continue;
      note_answer(t, fire(r, {.task = t, .subtask = subtask}));
      return true;
    }
  }
  return false;
}

bool settled_pool::take_an_internal_step() {
  const std::vector<step> steps = pool_.enabled_steps(rule_kind::internal);
  if (!steps.empty()) fire(steps.front().rule, {.task = steps.front().task});
  return !steps.empty();
}

bool settled_pool::unblock_a_submit() {
  for (const task t : blocked_) {
    const arguments a = {.task = t, .subtask = subtasks_.contains(t)};
    if (waits(pool_.submit_rule(a))) continue;
    std::erase(blocked_, t);
    decide(a);
    return true;
  }
  return false;
}

}  // namespace tidypool::model
