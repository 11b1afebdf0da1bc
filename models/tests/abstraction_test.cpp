// The rules are shared, but the operations on tasks are written twice: on lists for the oracle, and
// on counts for the proof. This holds the second against the first.

#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <random>
#include <set>

#include "models/pool.hpp"
#include "models/proof/counted_state.hpp"

namespace tidypool::proof {
namespace {

using model::count;

// A random run of the oracle, and what it has done with each task.
class walk {
 public:
  explicit walk(unsigned seed) : random_(seed), pool_(random_config()) {}

  // Tries one rule with random arguments, on the oracle and on the counts. Returns "" or the first
  // thing on which they differ.
  std::string try_rule(const term_rulebook& book, rule r) {
    const bool submit = brings_task(r);
    const model::arguments a = {submit ? next_task_ : recent_task(),
                                below(4),
                                below(4),
                                coin(),
                                coin(),
                                below(4) == 0,
                                coin()};
    if (!pool_.enabled(r, a) && below(10) != 0) return "";  // Most tries are these.
    const model::task followed = coin() ? a.task : recent_task();
    const counted_state::arguments given = {
        a.task == followed, a.core_size, a.max_size, a.core_timeout, a.subtask, a.trying, a.wedged};
    counted_state counted = as_counts(followed);
    const bool allowed = book.guard(r, counted, given).value_in(no_unknowns_);
    // The counts know "another task" only as some other task, so they allow more for it.
    const bool exact = !takes_task(r) || a.task == followed;
    if (!pool_.enabled(r, a)) return allowed && exact ? "guard" : "";
    if (!allowed) return "guard";

    counted.leaver_is_ahead =
        r != rule::remove || place_in_queue(a.task) < place_in_queue(followed);
    book.update(r, counted, given);
    for (const model::arrival& moved : pool_.fire(r, a)) {
      places_[moved.task] = moved.at;
      if (moved.at == place::queue) ++queueings_[moved.task];
    }
    interrupted_.insert(pool_->interrupted.begin(), pool_->interrupted.end());
    if (submit && !waits(r)) ++next_task_;
    fired_.insert(r);
    return difference(counted, as_counts(followed));
  }

  rule random_rule() {
    const auto r = rule(below(std::ssize(model::rules)));
    const bool ends_the_run = r == rule::shutdown || r == rule::close || r == rule::shutdown_now;
    return ends_the_run && below(10) != 0 ? pool_.submit_rule() : r;
  }

  const std::set<rule>& fired() const { return fired_; }

 private:
  count below(count n) { return count(random_() % std::uint64_t(n)); }
  bool coin() { return below(2) == 0; }
  model::task recent_task() { return next_task_ - below(5); }

  count place_in_queue(model::task t) const {
    return std::ranges::find(pool_->queue, t) - pool_->queue.begin();
  }

  model::config random_config() {
    const count max = 1 + below(3);
    const count capacity = below(4);
    return {below(max + 1),
            max,
            capacity == 3 ? std::nullopt : std::optional(capacity),
            model::policy(below(6)),
            coin(),
            coin(),
            coin()};
  }

  counted_state as_counts(model::task followed) {
    const model::pool& p = pool_;
    counted_state s;
    static_cast<model::variables<term>&>(s) = {
        {p->core_size, p->max_size, p->bounded, p->capacity, p->on_reject, p->core_timeout,
         p->grow_first, p->finish_subtasks},
        p->state,
        p->starting,
        p->idle,
        p->busy,
        p->hooks,
        p->completed,
        p->terminated_calls,
        p->closing};
    for (const place held : held_places) s.sizes[held_index(held)] = p->size(held);
    const place at = places_[followed];
    s.copies[std::size_t(at)] = 1;
    s.accepted = at >= place::queue && at <= place::evicted;
    s.refused = at > place::evicted;
    s.runs = at == place::running || at == place::finished ? 1 : 0;
    s.interrupted = interrupted_.contains(followed);
    s.queueings = queueings_[followed];
    s.ahead = at == place::queue ? place_in_queue(followed) : 0;
    return s;
  }

  std::string difference(const counted_state& a, const counted_state& b) const {
    std::string first;
    for_each_field(
        [&](const std::string& field, const auto& x, const auto& y) {
          if (field == "task.leaver_is_ahead") return;  // It does not last from step to step.
          if (first.empty() && x.value_in(no_unknowns_) != y.value_in(no_unknowns_)) first = field;
        },
        a, b);
    return first;
  }

  std::mt19937 random_;
  model::pool pool_;
  model::task next_task_ = 1;
  std::map<model::task, place> places_;
  std::map<model::task, count> queueings_;
  std::set<model::task> interrupted_;
  std::set<rule> fired_;
  z3::model no_unknowns_{context()};
};

// "rule: field" for the first difference in 120 walks, or "".
std::string first_difference(const term_rulebook& book, std::set<rule>& fired) {
  for (unsigned seed = 1; seed <= 120; ++seed) {
    walk w(seed);
    for (int i = 0; i < 250; ++i) {
      const rule r = w.random_rule();
      const std::string field = w.try_rule(book, r);
      if (!field.empty()) return std::string(name(r)) + ": " + field;
    }
    fired.insert(w.fired().begin(), w.fired().end());
  }
  return "";
}

TEST(Abstraction, EachStepOfTheOracleIsTheSameStepOnCounts) {
  std::set<rule> fired;
  ASSERT_EQ(first_difference(term_rules(), fired), "");
  for (const auto& r : model::rules) EXPECT_TRUE(fired.contains(r.id)) << r.name;
}

TEST(Abstraction, ADifferenceIsNoticed) {
  term_rulebook book = term_rules();
  book.set_update(rule::interrupt, [](counted_state&) {});
  std::set<rule> fired;
  EXPECT_EQ(first_difference(book, fired), "interrupt: task.interrupted");
}

}  // namespace
}  // namespace tidypool::proof
