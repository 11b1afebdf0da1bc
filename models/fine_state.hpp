#pragma once

#include <array>
#include <cstddef>

#include "models/state.hpp"

namespace tidypool::model {

template <template <class> class Value>
struct fine_arguments : basic_arguments<Value, Value<bool>> {
  Value<bool> told{};  // A submit: its caller is one of the state's `told`.
};

// The state of the finer model: that of the rules, with tasks only counted, and besides it who
// sleeps, and what each half of the lock knows of the other.
template <template <class> class Value>
struct fine_state : variables<Value> {
  using truth = Value<bool>;
  using number = Value<count>;
  using arguments = fine_arguments<Value>;

  std::array<number, held_places.size()> sizes{};

  // The queue's size, as each end counts it. Neither sees what the other has done since
  // `reconcile`.
  number head_sees{};
  number tail_sees{};

  // Idle workers. The rest of them are looking(): awake, and on their way to the queue.
  number asleep{};
  number woken{};  // Signalled, and yet to get the lock.
  number spinning{};
  number searching{};  // The pool's own count of the last two.
  truth spinner_called{};
  truth untimed{};  // A sleeper may have no deadline.

  // Submitters. One that wakes together with all the others, or for no reason, is like a new
  // caller.
  number blocked{};
  number told{};      // Woken alone, for a place in the queue, and yet to get the lock.
  truth outsiders{};  // Some of those two kinds may not be submitting subtasks.
  truth tryers{};     // Some may be in try_submit.

  number idle_waiters{};  // Asleep in wait_idle.
  number end_waiters{};   // Asleep in await_termination.

  number looking() const { return this->idle - asleep - woken - spinning; }

  // What rulebook.hpp asks for.
  number size(place at) const { return sizes.at(held_index(at)); }
  truth holds(place at, const truth& /*task*/) const { return size(at) > 0; }
  truth head() const { return false; }
  void add(place to, const truth& /*task*/) { arrive(to, 1); }
  void drop(place from, const truth& /*task*/) { depart(from, 1); }
  void add_all(place to, place from) { arrive(to, size(from)); }
  void drop_all(place from) { depart(from, size(from)); }
  void interrupt(const truth& /*task*/) {}
  void interrupt_all(place /*at*/) {}

  bool operator==(const fine_state&) const = default;

 private:
  void arrive(place to, const number& tasks) {
    if (is_held(to)) sizes[held_index(to)] += tasks;
    if (to == place::queue) tail_sees += tasks;
  }
  void depart(place from, const number& tasks) {
    if (is_held(from)) sizes[held_index(from)] -= tasks;
    if (from == place::queue) head_sees -= tasks;
  }
};

// Calls visit(name, field of each state...) for every field.
inline constexpr auto for_each_fine_field = [](auto visit, auto&... s) {
  for_each_variable(visit, s...);
  visit("head_sees", s.head_sees...);
  visit("tail_sees", s.tail_sees...);
  visit("asleep", s.asleep...);
  visit("woken", s.woken...);
  visit("spinning", s.spinning...);
  visit("searching", s.searching...);
  visit("spinner_called", s.spinner_called...);
  visit("untimed", s.untimed...);
  visit("blocked", s.blocked...);
  visit("told", s.told...);
  visit("outsiders", s.outsiders...);
  visit("tryers", s.tryers...);
  visit("idle_waiters", s.idle_waiters...);
  visit("end_waiters", s.end_waiters...);
};

}  // namespace tidypool::model
