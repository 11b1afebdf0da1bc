#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <vector>

#include "models/plain_state.hpp"
#include "models/rulebook.hpp"

namespace tidypool::model {

struct config {
  count core_size = 1;
  count max_size = 1;
  std::optional<count> queue_capacity = std::nullopt;  // Unset: unbounded. 0: hand-off.
  policy on_reject = policy::abort;
  bool core_timeout = false;
  bool grow_first = false;
  bool finish_subtasks = false;

  bool operator==(const config&) const = default;
};

using arguments = plain_state::arguments;
using plain_rulebook = rulebook<plain_state>;

// rules.hpp on plain values.
const plain_rulebook& plain_rules();

// A rule, and the task that it is about if it is about one.
struct step {
  model::rule rule;
  model::task task = 0;
};

// The model, one atomic step at a time. It is a value: copy it to try a step, and compare or hash
// it to know a state again.
//
//   pool p({.core_size = 1, .max_size = 1});
//   p.fire(p.submit_rule(), {.task = 7});     // submit_starts_core
//   p.fire(rule::started_busy, {.task = 7});  // Only now is the task accepted.
//
// A caller that waits leaves no trace: its call is a step that has not been taken yet.
class pool {
 public:
  // Throws std::invalid_argument for sizes that the pool refuses. `book` must outlive the pool.
  explicit pool(const config& settings, const plain_rulebook& book = plain_rules());

  // The variables and the tasks, as in `p->idle`, `p->workers()` and `p->queue`.
  const plain_state* operator->() const { return &state_; }

  bool enabled(rule r, const arguments& a = {}) const { return book_->guard(r, state_, a); }

  // Takes an enabled step, and returns where it moved tasks to, in order. The task of a submit
  // must be new to the pool.
  std::vector<arrival> fire(rule r, const arguments& a = {});

  // The one rule that a submit meets now. See waits().
  rule submit_rule(const arguments& a = {}) const;

  // Every enabled step of rule_kind::internal or of rule_kind::event, with `a` for the arguments
  // other than the task.
  std::vector<step> enabled_steps(rule_kind of_kind, arguments a = {}) const;

  std::size_t hash() const;
  bool operator==(const pool&) const = default;

 private:
  const plain_rulebook* book_;
  plain_state state_;
};

}  // namespace tidypool::model

template <>
struct std::hash<tidypool::model::pool> {
  std::size_t operator()(const tidypool::model::pool& p) const { return p.hash(); }
};
