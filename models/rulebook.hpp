#pragma once

#include <array>
#include <concepts>
#include <cstddef>

#include "models/rule.hpp"

namespace tidypool::model {

// A guard and an update for each rule, over a Pool. A Pool has the `variables` of state.hpp, the
// types `truth` and `arguments`, and these operations on tasks:
//
//   size(place)           how many tasks are at first_task, queue or running
//   holds(place, task)    whether that task is there; never negated, as on counts it is "may be"
//   head()                the task that has been queued longest
//   add(place, task)      to the back
//   drop(place, task)
//   add_all(to, from)     in order
//   drop_all(place)
//   interrupt(task)
//   interrupt_all(place)
//
// The book is a value, so that a test can copy it and plant a fault in one rule.
template <class Pool>
class rulebook {
 public:
  using truth = typename Pool::truth;
  using arguments = typename Pool::arguments;

  // Guards and updates are lambdas with no captures, of (pool) or of (pool, arguments).
  template <class Guard, class Update>
  void define(rule r, Guard guard, Update update) {
    set_guard(r, guard);
    set_update(r, update);
  }

  template <class Guard>
  void set_guard(rule r, Guard /*guard*/) {
    guards_.at(std::size_t(r)) = [](const Pool& p, const arguments& a) -> truth {
      return call<Guard>(p, a);
    };
  }

  template <class Update>
  void set_update(rule r, Update /*update*/) {
    updates_.at(std::size_t(r)) = [](Pool& p, const arguments& a) { call<Update>(p, a); };
  }

  truth guard(rule r, const Pool& p, const arguments& a) const {
    return guards_[std::size_t(r)](p, a);
  }

  void update(rule r, Pool& p, const arguments& a) const { updates_[std::size_t(r)](p, a); }

 private:
  template <class Lambda, class P>
  static auto call(P& p, const arguments& a) {
    if constexpr (std::invocable<Lambda, P&>) {
      return Lambda{}(p);
    } else {
      return Lambda{}(p, a);
    }
  }

  std::array<truth (*)(const Pool&, const arguments&), rules.size()> guards_{};
  std::array<void (*)(Pool&, const arguments&), rules.size()> updates_{};
};

}  // namespace tidypool::model
