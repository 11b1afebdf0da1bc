#include "proptests/pools/lockstep/oracle.hpp"

#include <algorithm>

namespace tidypool::harness {
namespace {

std::string answer_name(model::admission answer) {
  using enum model::admission;
  if (answer == blocked) return "blocked";
  constexpr std::array answers{accepted, rejected, ran_in_caller, discarded};  // As in `result`.
  return std::string(result_names.at(std::ranges::find(answers, answer) - answers.begin() + 1));
}

std::optional<objection> objection_to_sizes(std::string_view field, count core, count max) {
  if (core <= max) return std::nullopt;
  return objection{field, "core_size " + std::to_string(core) + " would be above max_size " +
                              std::to_string(max)};
}

}  // namespace

oracle::oracle(const config& settings, const model::plain_rulebook& book)
    : config_(settings), pool_(settings, book), lost_(!settings.foreign.empty()) {}

std::optional<objection> oracle::objection_to(const step& next) const {
  if (lost_) return std::nullopt;
  if (auto undetermined = objection_while_blocked(next)) return undetermined;
  const auto unless = [](bool fine, std::string_view field, const std::string& why) {
    return fine ? std::nullopt : std::optional<objection>({field, why});
  };
  const std::string named = "task " + std::to_string(next.task);
  switch (next.op) {
    case op::submit:
      if (submitted_.contains(next.task)) return objection{"task", named + " was submitted before"};
      return next.parent ? objection_to_parent(*next.parent) : std::nullopt;
    case op::finish:
      return unless(pool_->holds(model::place::running, next.task), "task",
                    named + " is not running");
    case op::set_core_size:
      return objection_to_sizes("value", next.value, pool_->max_size);
    case op::set_max_size:
      return objection_to_sizes("value", pool_->core_size, next.value);
    case op::resize:
      return objection_to_sizes("core_size", next.value, next.max_size);
    case op::prestart_all:
      return unless(pool_->core_size <= max_prestarted, "op",
                    "would start more than " + std::to_string(max_prestarted) + " workers");
    case op::interrupt:
      return unless(config_.futures, "op", "needs \"futures\":true in the config");
    case op::set_starts_fail:
      return unless(config_.own_factory, "op", "needs \"own_factory\":true in the config");
    default:
      return std::nullopt;
  }
}

// A blocked submitter races with another one, with a worker that is starting and with one that is
// about to retire. The rules allow either to win, so such a step has no single outcome to expect.
std::optional<objection> oracle::objection_while_blocked(const step& next) const {
  const bool is_ambiguous =
      next.op == op::submit || next.op == op::resize ||
      ((next.op == op::finish || next.op == op::interrupt) && pool_->workers() > pool_->max_size);
  if (pool_.blocked().empty() || !is_ambiguous) return std::nullopt;
  return objection{"op", "races with the submit that is blocked, so it has no single outcome"};
}

// Lock step may tell any running task to end, so none may be left inside a submit.
std::optional<objection> oracle::objection_to_parent(task parent) const {
  const std::string named = "task " + std::to_string(parent);
  if (!pool_->holds(model::place::running, parent)) {
    return objection{"parent", named + " is not running"};
  }
  if (!waits(pool_.submit_rule({.subtask = true}))) return std::nullopt;
  return objection{"parent", named + " would block in this submit"};
}

std::optional<reading> oracle::take(const step& next) {
  lost_ = lost_ || next.op == op::foreign || objection_to(next);
  if (lost_) return std::nullopt;
  std::optional<reading> result = call(next);
  for (const task interrupted : tasks(pool_->interrupted)) {
    if (exiting_.contains(interrupted)) pool_.finish(interrupted);
  }
  return result;
}

std::optional<reading> oracle::call(const step& next) {
  switch (next.op) {
    case op::submit:
      submitted_.insert(next.task);
      if (next.exits_on_interrupt) exiting_.insert(next.task);
      return answer_name(pool_.submit(next.task, next.parent.has_value()));
    case op::finish:
      pool_.finish(next.task);
      break;
    case op::remove:
      return pool_.remove(next.task);
    case op::expire:
      pool_.expire();
      break;
    case op::set_core_size:
    case op::set_max_size:
    case op::resize:
      apply(next, config_);
      pool_.resize(config_.core_size, config_.max_size);
      break;
    case op::set_core_timeout:
      pool_.set_core_timeout(next.value != 0);
      break;
    case op::prestart_one:
    case op::prestart_all:
      return prestart(next.op);
    case op::shutdown:
      pool_.shutdown();
      break;
    case op::shutdown_now:
      return pool_.shutdown_now();
    case op::interrupt:
      return pool_.interrupt(next.task);
    case op::wait_idle:
      return pool_.wait_idle();
    case op::await_termination:
      return pool_.await_termination();
    case op::set_starts_fail:
      starts_fail_ = next.value != 0;
      pool_.set_starts_fail(next.value != 0);
      break;
    default:
      throw std::logic_error("the oracle has no call " + std::string(name(next.op)));
  }
  return std::nullopt;
}

reading oracle::prestart(op which) {
  if (starts_fail_ && pool_.prestart_one()) return "error";
  if (which == op::prestart_one) return pool_.prestart_one();
  return pool_.prestart_all();
}

observation oracle::observe() const {
  if (lost_) return {};
  const std::set<task>& interrupted = pool_.ever_interrupted();
  observation seen{{field::state, std::string(name(pool_->state))},
                   {field::workers, pool_->workers()},
                   {field::largest, pool_.largest()},
                   {field::running, pool_->running},
                   {field::queued, tasks(pool_->queue.begin(), pool_->queue.end())},
                   {field::interrupted, tasks(interrupted.begin(), interrupted.end())},
                   {field::completed, pool_->completed},
                   {field::terminated_calls, pool_->terminated_calls}};
  if (config_.on_reject == model::policy::block) seen[field::blocked] = pool_.blocked();
  return seen;
}

observation oracle::predict(const step& next) {
  std::optional<reading> result = take(next);
  observation seen = observe();
  if (result) seen[field::result] = std::move(*result);
  return seen;
}

bool oracle::interrupt_ends_a_task() const {
  return std::ranges::any_of(pool_->running, [&](task t) { return exiting_.contains(t); });
}

}  // namespace tidypool::harness
