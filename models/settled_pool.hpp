#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <set>
#include <vector>

#include "models/pool.hpp"

namespace tidypool::model {

enum class admission { accepted, ran_in_caller, discarded, rejected, blocked, error };

// How often each rule fired, indexed as `rules` is.
using rule_counts = std::array<std::uint64_t, rules.size()>;

// The model in lock step: after each call the internal rules run until none applies. A start
// fails only after set_starts_fail(true), a task ends only by finish(), and keep-alive passes only
// by expire(). It is a value.
class settled_pool {
 public:
  explicit settled_pool(const config& settings, const plain_rulebook& book = plain_rules())
      : pool_(settings, book) {}

  // A blocked submit is tried again whenever the pool has settled, the oldest first. The real pool
  // promises no such order, so a test of it blocks one at a time.
  // `subtask`: one of the pool's running tasks makes the call.
  admission submit(task t, bool subtask = false);
  rule submit_rule(const arguments& a) const { return pool_.submit_rule(a); }
  void finish(task t);
  bool remove(task t) { return call(rule::remove, {.task = t}); }
  bool interrupt(task t) { return call(rule::interrupt, {.task = t}); }
  void expire();
  bool prestart_one() { return call(rule::prestart); }
  count prestart_all();
  // False, with nothing changed, for sizes that the pool refuses.
  bool resize(count core_size, count max_size);
  void set_core_timeout(bool on) { call(rule::set_core_timeout, {.core_timeout = on}); }
  void shutdown() { call(rule::shutdown); }
  void close() { call(rule::close); }
  std::vector<task> shutdown_now();
  // Whether the wait would end at once.
  bool await_termination() { return call(rule::await_termination); }
  bool wait_idle() { return call(rule::wait_idle); }
  void set_starts_fail(bool on) { starts_fail_ = on; }

  // The variables and the tasks, as in `p->state`, `p->workers()`, `p->running` and `p->queue`.
  const pool& operator->() const { return pool_; }

  count largest() const { return largest_; }
  const std::set<task>& ever_interrupted() const { return ever_interrupted_; }
  const std::vector<task>& blocked() const { return blocked_; }
  // What the submit of this task has answered by now.
  admission answer(task t) const { return answers_.at(t); }
  const rule_counts& fired() const { return fired_; }

 private:
  std::vector<arrival> fire(rule r, const arguments& a = {});
  bool call(rule r, const arguments& a = {});
  void decide(const arguments& a);
  void note_answer(task t, const std::vector<arrival>& arrivals);
  void settle();
  bool fail_a_start();
  bool take_an_internal_step();
  bool unblock_a_submit();

  pool pool_;
  bool starts_fail_ = false;
  count largest_ = 0;
  std::set<task> ever_interrupted_;
  std::set<task> subtasks_;
  std::vector<task> blocked_;
  std::map<task, admission> answers_;
  rule_counts fired_{};
};

}  // namespace tidypool::model
