#include "proptests/scheduler/strategies/search_tree.hpp"

#include <sched.h>

#include <algorithm>

namespace tidypool::scheduler {

std::uint64_t node::choices_left() {
  if (values != 0) return values - taken;
  return std::ranges::count(branches(), branch::state::wanted, &branch::is);
}

search_tree::search_tree(std::pmr::memory_resource& heap, std::size_t jobs)
    : heap_(heap),
      paths_(jobs, &heap),
      is_busy_(jobs, false, &heap),
      nodes_(&heap),
      spare_(&heap) {}

void search_tree::lock() {
  for (unsigned tries = 0; __atomic_exchange_n(&is_locked_, true, __ATOMIC_ACQUIRE); ++tries) {
    if (tries > 1000) sched_yield();
  }
}

node& search_tree::new_node(std::uint64_t fingerprint, std::uint64_t values) {
  if (spare_.empty()) spare_.push_back(&nodes_.emplace_back(heap_));
  node& made = *spare_.back();
  spare_.pop_back();
  made.fingerprint = fingerprint;
  made.values = values;
  made.began_at = schedules;
  made.taken = made.branch_count = 0;
  return made;
}

branch& search_tree::add_branch(node& at, turn by, std::size_t option) {
  if (at.branch_count == at.room.size()) at.room.emplace_back(heap_);
  branch& made = at.room[at.branch_count++];
  made.by = by;
  made.option = option;
  made.is = branch::state::unwanted;
  made.is_barrier = made.has_run = made.has_values = made.is_partial = false;
  made.way.clear();
  made.touches.clear();
  return made;
}

void search_tree::take(path& own, node& at, std::uint32_t choice) {
  own.push_back({&at, choice});
  ++at.jobs;
  ++at.taken;
  if (at.values != 0) return;
  branch& way = at.room[choice];
  way.is = branch::state::taken;
  way.order = at.taken;
  way.jobs = 1;
}

void search_tree::take_next(path& own, node& at) {
  const auto wanted = std::ranges::find(at.branches(), branch::state::wanted, &branch::is);
  take(own, at, at.values != 0 ? at.taken : wanted - at.branches().begin());
}

void search_tree::step_back(path& own) {
  node& left = *own.back().at;
  if (left.values == 0) --own.back().way().jobs;
  --left.jobs;
  own.pop_back();
}

search_tree::news search_tree::move_on(std::size_t job) {
  path& own = paths_[job];
  is_busy_[job] = true;
  if (schedules == 0) return news::work;
  while (!own.empty()) {
    node& last = *own.back().at;
    step_back(own);
    if (last.choices_left() > 0) return take_next(own, last), news::work;
    if (last.jobs == 0) discard(last);
  }
  for (const path& other : paths_) {
    const auto open =
        std::ranges::find_if(other, [](auto& one) { return one.at->choices_left() > 0; });
    if (open == other.end()) continue;
    own.assign(other.begin(), open);
    for (const waypoint& shared : own) {
      ++shared.at->jobs;
      if (shared.at->values == 0) ++shared.way().jobs;
    }
    return take_next(own, *open->at), news::work;
  }
  is_busy_[job] = false;
  return std::ranges::count(is_busy_, true) > 0 ? news::none_yet : news::finished;
}

// Each choice that is left is taken to lead to as many as those before it at its node.
double search_tree::estimate(const path& own) const {
  double left = 0;
  for (std::size_t depth = own.size(); depth-- > 0;) {
    node& at = *own[depth].at;
    const double below = static_cast<double>(schedules - at.began_at + 1) + left;
    left += below / at.taken * static_cast<double>(at.choices_left());
  }
  return left;
}

}  // namespace tidypool::scheduler
