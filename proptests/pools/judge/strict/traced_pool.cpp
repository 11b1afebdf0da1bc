#include "proptests/pools/judge/strict/traced_pool.hpp"

#include <stdexcept>

#include "models/rules.hpp"

namespace tidypool::history {
namespace {

// Made before main, so that no schedule under the checker meets a first-use guard that others skip.
const model::rulebook<traced_pool> traced_rules = model::write_rulebook<traced_pool>();

}  // namespace

traced_pool::traced_pool(const model::config& settings, trail& cells, bool ordered)
    : cells_(&cells), ordered_(ordered) {
  core_size = settings.core_size;
  max_size = settings.max_size;
  bounded = settings.queue_capacity.has_value();
  capacity = settings.queue_capacity.value_or(0);
  on_reject = settings.on_reject;
  core_timeout = settings.core_timeout;
  grow_first = settings.grow_first;
  finish_subtasks = settings.finish_subtasks;
}

bool traced_pool::allows(model::rule r, const arguments& a) const {
  return traced_rules.guard(r, *this, a);
}

bool traced_pool::fire(model::rule r, const arguments& a) {
  if (!allows(r, a)) return false;
  traced_rules.update(r, *this, a);
  return true;
}

model::rule traced_pool::submit_rule(const arguments& a) const {
  for (const model::rule_label& r : model::rules) {
    if (r.kind == model::rule_kind::submit && allows(r.id, a)) return r.id;
  }
  throw std::logic_error("no rule decides this submit");
}

void traced_pool::end(id task) {
  add(place::finished, task);
  ++ended_;
}

void traced_pool::move_to_front(id task) {
  drop(place::queue, task);
  insert_behind(nobody, task);
}

std::uint64_t traced_pool::fingerprint() const {
  std::uint64_t print = cells_->here().fingerprint;
  const model::count mode =
      static_cast<model::count>(state) * 4 + (closing ? 2 : 0) + (core_timeout ? 1 : 0);
  for (const model::count part : {core_size, max_size, mode, starting, idle, busy, ended()}) {
    print = scramble(print + static_cast<std::uint64_t>(part) + 1);
  }
  return print;
}

bool traced_pool::holds(place p, id task) const {
  if (task == any_ended) return p == place::running && ended_ > 0;
  return task != nobody && place_of(task) == p;
}

void traced_pool::add(place p, id task) {
  if (task == any_ended) return;
  cells_->set(cell(task, where), static_cast<std::uint32_t>(p));
  if (p == place::first_task) ++first_tasks_;
  if (p == place::queue) insert_behind(ahead(nobody), task);
}

void traced_pool::drop(place p, id task) {
  if (task == any_ended) --ended_;
  if (p == place::first_task) --first_tasks_;
  if (p != place::queue) return;
  link(ahead(task), behind(task));
  set_next(task, nobody);
  --queued_;
}

// The rules move only the queue wholesale.
void traced_pool::add_all(place to, place /*from*/) {
  for (id task = head(); task != nobody; task = behind(task)) add(to, task);
}

void traced_pool::drop_all(place p) {
  while (head() != nobody) drop(p, head());
}

void traced_pool::set_next(id task, id to) {
  if (ordered_) {
    cells_->set(cell(task, next), to + 1);
  } else {
    cells_->set_unmarked(cell(task, next), to + 1);
  }
}

void traced_pool::link(id front, id back) {
  set_next(front, back);
  cells_->set_unmarked(cell(back, previous), front + 1);
}

void traced_pool::insert_behind(id front, id task) {
  link(task, behind(front));
  link(front, task);
  ++queued_;
}

}  // namespace tidypool::history
