#include "models/pool.hpp"

#include <stdexcept>
#include <string>
#include <utility>

#include "models/rules.hpp"

namespace tidypool::model {

const plain_rulebook& plain_rules() {
  static const plain_rulebook book = write_rulebook<plain_state>();
  return book;
}

pool::pool(const config& settings, const plain_rulebook& book) : book_(&book) {
  state_.core_size = settings.core_size;
  state_.max_size = settings.max_size;
  state_.bounded = settings.queue_capacity.has_value();
  state_.capacity = settings.queue_capacity.value_or(0);
  state_.on_reject = settings.on_reject;
  state_.core_timeout = settings.core_timeout;
  state_.grow_first = settings.grow_first;
  state_.finish_subtasks = settings.finish_subtasks;
  if (!valid_sizes(settings) || state_.capacity < 0) {
    throw std::invalid_argument(
        "the sizes need 0 <= core_size <= max_size, 1 <= max_size and 0 <= queue_capacity");
  }
}

std::vector<arrival> pool::fire(rule r, const arguments& a) {
  if (!enabled(r, a)) throw std::logic_error("rule " + std::string(name(r)) + " does not apply");
  book_->update(r, state_, a);
  return std::exchange(state_.arrivals, {});
}

rule pool::submit_rule(const arguments& a) const {
  for (const rule_label& r : rules) {
    if (r.kind == rule_kind::submit && enabled(r.id, a)) return r.id;
  }
  throw std::logic_error("no rule decides this submit");
}

std::vector<step> pool::enabled_steps(rule_kind of_kind, arguments a) const {
  std::vector<step> steps;
  const auto offer = [&](rule r, task t) {
    a.task = t;
    if (enabled(r, a)) steps.push_back({r, t});
  };
  for (const rule_label& r : rules) {
    if (r.kind != of_kind) continue;
    if (r.task_at) {
      for (const task t : state_.tasks(*r.task_at)) offer(r.id, t);
    } else {
      offer(r.id, 0);
    }
  }
  return steps;
}

std::size_t pool::hash() const {
  std::uint64_t mixed = 0;
  const auto mix = [&mixed](count value) {
    mixed = (mixed + static_cast<std::uint64_t>(value) + 1) * 0x9e3779b97f4a7c15;
    mixed ^= mixed >> 32;
  };
  const plain_state& s = state_;
  for (const count value : {s.core_size, s.max_size, count(s.core_timeout), count(s.state),
                            s.starting, s.idle, s.hooks, s.completed, count(s.closing)}) {
    mix(value);
  }
  for (const auto* tasks : {&s.first_tasks, &s.queue, &s.running, &s.interrupted}) {
    mix(std::ssize(*tasks));
    for (const task t : *tasks) mix(t);
  }
  return static_cast<std::size_t>(mixed);
}

}  // namespace tidypool::model
