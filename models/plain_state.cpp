#include "models/plain_state.hpp"

#include <algorithm>
#include <stdexcept>

namespace tidypool::model {
namespace {

auto& tasks_at(auto& state, place at) {
  if (at == place::first_task) return state.first_tasks;
  if (at == place::queue) return state.queue;
  if (at == place::running) return state.running;
  throw std::logic_error("the model keeps no list of the tasks at this place");
}

void insert_sorted(std::vector<task>& tasks, task t) {
  tasks.insert(std::ranges::upper_bound(tasks, t), t);
}

}  // namespace

const std::vector<task>& plain_state::tasks(place at) const { return tasks_at(*this, at); }

count plain_state::size(place at) const { return std::ssize(tasks_at(*this, at)); }

bool plain_state::holds(place at, task t) const {
  return std::ranges::find(tasks(at), t) != tasks(at).end();
}

void plain_state::add(place to, task t) {
  arrivals.push_back({t, to});
  if (to == place::queue) {
    queue.push_back(t);
  } else if (to == place::first_task || to == place::running) {
    insert_sorted(tasks_at(*this, to), t);
  } else {
    std::erase(interrupted, t);
  }
}

void plain_state::drop(place from, task t) {
  if (from != place::submitter) std::erase(tasks_at(*this, from), t);
}

void plain_state::add_all(place to, place from) {
  for (const task t : tasks_at(*this, from)) add(to, t);
}

void plain_state::drop_all(place from) { tasks_at(*this, from).clear(); }

void plain_state::interrupt(task t) {
  if (!std::ranges::binary_search(interrupted, t)) insert_sorted(interrupted, t);
}

void plain_state::interrupt_all(place at) {
  for (const task t : tasks_at(*this, at)) interrupt(t);
}

}  // namespace tidypool::model
