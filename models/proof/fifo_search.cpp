#include "models/proof/fifo_search.hpp"

#include <algorithm>
#include <deque>
#include <unordered_set>
#include <utility>
#include <vector>

namespace tidypool::proof {
namespace {

using model::count;
using model::place;
using model::rule;

struct move {
  rule by;
  model::arguments given{};
};

struct node {
  model::pool pool;
  count submitted = 0;
  std::vector<model::task> order{};  // Kept from the arrivals alone, not from the model's queue.

  bool operator==(const node&) const = default;
};

struct node_hash {
  std::size_t operator()(const node& n) const { return n.pool.hash() + std::size_t(n.submitted); }
};

// Every step that can change the state, but for an aimed interrupt, which only sets a flag.
std::vector<move> moves_from(const node& n, const search_bounds& bounds) {
  // A hook's return disables nothing, so it need not be put off, and `hooks` stays bounded.
  if (n.pool.enabled(rule::hook_returns)) return {{rule::hook_returns}};
  std::vector<move> moves = {{rule::prestart},
                             {rule::shutdown},
                             {rule::shutdown_now},
                             {rule::set_core_timeout, {.core_timeout = !n.pool->core_timeout}}};
  if (n.submitted < bounds.tasks) {
    const rule r = n.pool.submit_rule();
    if (!waits(r)) moves.push_back({r, {.task = n.submitted + 1}});
  }
  for (const model::task t : n.pool->queue) moves.push_back({rule::remove, {.task = t}});
  for (count max = 1; max <= bounds.workers; ++max) {
    for (count core = 0; core <= max; ++core) {
      moves.push_back({rule::resize, {.core_size = core, .max_size = max}});
    }
  }
  for (const auto kind : {model::rule_kind::internal, model::rule_kind::event}) {
    for (const auto& s : n.pool.enabled_steps(kind)) moves.push_back({s.rule, {.task = s.task}});
  }
  std::erase_if(moves, [&](const move& m) { return !n.pool.enabled(m.by, m.given); });
  return moves;
}

// Takes the step. False if a task left the queue out of turn, other than by `remove`.
bool keeps_order(node& n, const move& m) {
  if (kind(m.by) == model::rule_kind::submit) ++n.submitted;
  for (const model::arrival& moved : n.pool.fire(m.by, m.given)) {
    const auto position = std::ranges::find(n.order, moved.task);
    if (position != n.order.end()) {
      if (position != n.order.begin() && moved.at != place::removed) return false;
      n.order.erase(position);
    }
    if (moved.at == place::queue) n.order.push_back(moved.task);
  }
  return true;
}

std::string move_text(const move& m) {
  std::string text = "    " + std::string(name(m.by));
  if (takes_task(m.by)) text += "(" + std::to_string(m.given.task) + ")";
  if (m.by == rule::resize) {
    text += "(" + std::to_string(m.given.core_size) + ", " + std::to_string(m.given.max_size) + ")";
  }
  return text + "\n";
}

// Breadth first, so that a counterexample is a shortest one for its configuration.
search_result search_from(const model::pool& start, const search_bounds& bounds) {
  struct visit {
    const node* reached;
    const visit* parent;
    move last;
  };
  std::unordered_set<node, node_hash> seen = {node{start}};
  std::deque<visit> visits = {{&*seen.begin(), nullptr, {}}};
  node next{start};
  for (std::size_t i = 0; i < visits.size(); ++i) {
    const visit& from = visits[i];
    for (const move& m : moves_from(*from.reached, bounds)) {
      next = *from.reached;
      if (!keeps_order(next, m)) {
        std::string run = move_text(m);
        for (const visit* v = &from; v->parent; v = v->parent) run.insert(0, move_text(v->last));
        return {seen.size(), run};
      }
      if (const auto [it, is_new] = seen.insert(next); is_new) visits.push_back({&*it, &from, m});
    }
  }
  return {seen.size()};
}

// The sizes and core_timeout need no variety, since a step can change them. A queue with room for
// every task is as good as unbounded.
std::vector<model::config> configurations(const search_bounds& bounds) {
  std::vector<model::config> all;
  for (count capacity = bounds.tasks; capacity >= 0; --capacity) {
    for (std::size_t policy = 0; policy < model::policy_names.size(); ++policy) {
      for (const bool grow_first : {false, true}) {
        all.push_back({.on_reject = model::policy(policy), .grow_first = grow_first});
        if (capacity < bounds.tasks) all.back().queue_capacity = capacity;
      }
    }
  }
  return all;
}

}  // namespace

search_result search_fifo(const search_bounds& bounds, const model::plain_rulebook& book) {
  search_result total;
  for (const model::config& c : configurations(bounds)) {
    const search_result one = search_from(model::pool(c, book), bounds);
    total.states += one.states;
    if (one.counterexample.empty()) continue;
    total.counterexample =
        "fifo: a task leaves the queue out of turn\n  With core_size 1, max_size 1, capacity " +
        (c.queue_capacity ? std::to_string(*c.queue_capacity) : "unbounded") + ", " +
        std::string(name(c.on_reject)) + (c.grow_first ? ", grow_first" : "") +
        ", a new pool gets there by:\n" + one.counterexample;
    break;
  }
  return total;
}

}  // namespace tidypool::proof
