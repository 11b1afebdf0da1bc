#pragma once

#include <optional>
#include <set>
#include <string>

#include "models/settled_pool.hpp"
#include "proptests/pools/program/program.hpp"

namespace tidypool::harness {

/// The most workers that one `prestart_all` may ask for.
inline constexpr count max_prestarted = 10'000;

/// Why a step may not come next, and which of its fields is to blame.
struct objection {
  std::string_view field;
  std::string why;
};

/// The model, in the terms of a scenario. It is a value.
class oracle {
 public:
  explicit oracle(const config&, const model::plain_rulebook& = model::plain_rules());

  std::optional<objection> objection_to(const step&) const;

  /// Takes the step, and returns its result if it has one. After a foreign step or option, or a
  /// step that it objects to, the oracle is lost: it predicts nothing and objects to nothing.
  std::optional<reading> take(const step&);
  bool lost() const { return lost_; }

  /// Every field but `result`.
  observation observe() const;

  /// Takes the step, and returns all that should be seen after it.
  observation predict(const step&);

  /// Whether `shutdown_now` would make a running task exit.
  bool interrupt_ends_a_task() const;

  const model::settled_pool& pool() const { return pool_; }
  task unused_task() const { return submitted_.empty() ? 1 : *submitted_.rbegin() + 1; }

 private:
  std::optional<objection> objection_while_blocked(const step&) const;
  std::optional<objection> objection_to_parent(task parent) const;
  std::optional<reading> call(const step&);
  reading prestart(op which);

  config config_;  // With the sizes as they are now.
  model::settled_pool pool_;
  std::set<task> submitted_;
  std::set<task> exiting_;  // The tasks that end when they are interrupted.
  bool starts_fail_ = false;
  bool lost_;
};

}  // namespace tidypool::harness
