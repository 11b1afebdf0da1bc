#include "models/settled_pool.hpp"

#include <algorithm>

namespace tidypool::model {
namespace {

admission answer_of(task t, const std::vector<arrival>& arrivals) {
  const auto own = std::ranges::find(arrivals, t, &arrival::task);
  if (own == arrivals.end()) return admission::blocked;
  if (own->at == place::rejected) return admission::rejected;
  if (own->at == place::discarded) return admission::discarded;
  if (own->at == place::ran_in_caller) return admission::ran_in_caller;
  return admission::accepted;
}

}  // namespace

admission settled_pool::submit(task t) {
  const rule r = pool_.submit_rule();
  answers_[t] = answer_of(t, fire(r, {.task = t}));
  if (waits(r)) blocked_.push_back(t);
  settle();
  return answer(t);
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
  for (;;) {
    if (starts_fail_ && fail_a_start()) continue;
    if (const auto steps = pool_.enabled_steps(rule_kind::internal); !steps.empty()) {
      fire(steps.front().rule, {.task = steps.front().task});
    } else if (!blocked_.empty() && !waits(pool_.submit_rule())) {
      const task t = blocked_.front();
      blocked_.erase(blocked_.begin());
      answers_[t] = answer_of(t, fire(pool_.submit_rule(), {.task = t}));
    } else {
      return;
    }
  }
}

bool settled_pool::fail_a_start() {
  for (const auto [r, t] : pool_.enabled_steps(rule_kind::event)) {
    if (r == rule::finish || r == rule::retire_expired) continue;
    fire(r, {.task = t});
    if (r == rule::start_fails_refused) answers_[t] = admission::error;
    return true;
  }
  return false;
}

}  // namespace tidypool::model
