// A pool for the model's rules to run on, as plain_state is. It keeps its tasks on a trail, so that
// the search can step back without having copied the queue.
#pragma once

#include "models/rulebook.hpp"
#include "models/state.hpp"
#include "proptests/pools/judge/history.hpp"
#include "proptests/search/trail.hpp"

namespace tidypool::history {

using search::scramble, search::trail;

template <class T>
using itself = T;

// A task is its place in event_index::lives. A copy is a snapshot, good while the trail is at its
// mark.
class traced_pool : public model::variables<itself> {
 public:
  using truth = bool;
  using arguments = model::basic_arguments<itself, id>;
  using place = model::place;

  // Tasks that have logged their end are all alike to the rule finish, and go by this one name.
  static constexpr id any_ended = nobody - 1;

  static std::size_t cells_for(std::size_t tasks) { return cells_each * (tasks + 1); }

  // With `ordered` false, queues that differ only in their order are one state.
  traced_pool(const model::config& settings, trail& cells, bool ordered);

  bool allows(model::rule r, const arguments& a = {}) const;
  // False, with nothing changed, if the rule does not apply.
  bool fire(model::rule r, const arguments& a = {});
  model::rule submit_rule(const arguments& a = {}) const;

  place place_of(id task) const { return static_cast<place>((*cells_)[cell(task, where)]); }
  id behind(id task) const { return (*cells_)[cell(task, next)] - 1; }
  model::count ended() const { return ended_; }
  void end(id task);
  void move_to_front(id task);
  std::uint64_t fingerprint() const;

  // What rulebook.hpp asks for.
  model::count size(place p) const {
    return p == place::queue ? queued_ : p == place::running ? busy : first_tasks_;
  }
  bool holds(place p, id task) const;
  id head() const { return behind(nobody); }
  void add(place p, id task);
  void drop(place p, id task);
  void add_all(place to, place from);
  void drop_all(place p);
  void interrupt(id /*task*/) {}  // No rule reads a flag, and promises.cpp judges who saw one.
  void interrupt_all(place /*p*/) {}

 private:
  enum field { where, next, previous, cells_each };

  // The queue is a ring through `nobody`. Ids are stored plus one, so that it is 0, as cells begin.
  static std::size_t cell(id task, field f) { return std::size_t{cells_each} * id(task + 1) + f; }
  id ahead(id task) const { return (*cells_)[cell(task, previous)] - 1; }
  void set_next(id task, id to);
  void link(id front, id back);
  void insert_behind(id front, id task);

  trail* cells_;
  bool ordered_;
  std::uint32_t first_tasks_ = 0, queued_ = 0, ended_ = 0;
};

}  // namespace tidypool::history
