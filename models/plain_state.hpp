#pragma once

#include <cstdint>
#include <vector>

#include "models/state.hpp"

namespace tidypool::model {

using task = std::int64_t;

template <class T>
using plain = T;

// A task's arrival at a place.
struct arrival {
  model::task task;
  place at;

  bool operator==(const arrival&) const = default;
};

// The state that the rules run on in the oracle: plain values, and tasks by name. A task that has
// reached an end is forgotten, so the state does not grow with the length of a run.
struct plain_state : variables<plain> {
  using truth = bool;
  using arguments = basic_arguments<plain, task>;

  std::vector<task> first_tasks;  // Sorted.
  std::vector<task> queue;        // Head first.
  std::vector<task> running;      // Sorted.
  std::vector<task> interrupted;  // Sorted: the first tasks and running tasks with an interrupt.
  std::vector<arrival> arrivals;  // Of the step under way. Empty between steps.

  const std::vector<task>& tasks(place at) const;

  // What rulebook.hpp asks for.
  count size(place at) const;
  bool holds(place at, task t) const;
  task head() const { return queue.at(0); }
  void add(place to, task t);
  void drop(place from, task t);
  void add_all(place to, place from);
  void drop_all(place from);
  void interrupt(task t);
  void interrupt_all(place at);

  bool operator==(const plain_state&) const = default;
};

}  // namespace tidypool::model
