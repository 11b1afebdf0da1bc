#pragma once

#include <array>
#include <cstddef>
#include <initializer_list>
#include <string>

#include "models/proof/term.hpp"
#include "models/rulebook.hpp"
#include "models/state.hpp"

namespace tidypool::proof {

using model::held_index;
using model::held_places;
using model::place;
using model::rule;
using model::run_state;

// The state that the rules run on in the proof. Tasks are only counted, but for one, which is
// followed wherever it goes. It is any task at all, so what is proved of it holds of each. A task's
// name is then one bit: whether it is the followed one.
struct counted_state : model::variables<term> {
  using truth = proof::truth;
  using arguments = model::basic_arguments<term, truth>;

  // By place. `sizes` is kept for the held places only. `copies` counts the followed task, so that
  // a rule is able to lose it or to double it, and it is a theorem that none does.
  std::array<number, held_places.size()> sizes;
  std::array<number, model::place_names.size()> copies;

  // The followed task's past.
  truth accepted;
  truth refused;
  truth interrupted;
  number runs;
  number queueings;

  // Its place in the queue: how many tasks that were queued before it are still there.
  number ahead;
  // Whether another task that leaves the queue is one of those. The solver says, at each step.
  truth leaver_is_ahead;

  number here(std::initializer_list<place> places) const;

  // What rulebook.hpp asks for.
  number size(place at) const { return sizes.at(held_index(at)); }
  truth holds(place at, const truth& followed) const;
  truth head() const { return here({place::queue}) > 0 && ahead == 0; }
  void add(place to, const truth& followed) { arrive(to, 1, one_if(followed)); }
  void drop(place from, const truth& followed);
  void add_all(place to, place from) { arrive(to, size(from), here({from})); }
  void drop_all(place from);
  void interrupt(const truth& followed) { interrupted = interrupted || followed; }
  void interrupt_all(place at) { interrupt(here({at}) > 0); }

 private:
  void arrive(place to, const number& all, const number& followed);
  void depart(place from, const number& all, const number& followed);
};

using term_rulebook = model::rulebook<counted_state>;

// rules.hpp on Z3 terms.
const term_rulebook& term_rules();

// Calls visit(name, field of each state...) for every field.
inline constexpr auto for_each_field = [](auto visit, auto&... s) {
  model::for_each_variable(visit, s...);
  for (std::size_t at = 0; at < model::place_names.size(); ++at) {
    visit("task.at." + std::string(model::place_names[at]), s.copies[at]...);
  }
  visit("task.accepted", s.accepted...);
  visit("task.refused", s.refused...);
  visit("task.interrupted", s.interrupted...);
  visit("task.runs", s.runs...);
  visit("task.queueings", s.queueings...);
  visit("task.ahead", s.ahead...);
  visit("task.leaver_is_ahead", s.leaver_is_ahead...);
};

inline constexpr auto for_each_argument = [](auto visit, auto& a) {
  visit("given.task", a.task);
  visit("given.core_size", a.core_size);
  visit("given.max_size", a.max_size);
  visit("given.core_timeout", a.core_timeout);
  visit("given.subtask", a.subtask);
  visit("given.trying", a.trying);
  visit("given.wedged", a.wedged);
};

// Every field an unknown, whose name ends in `suffix`.
counted_state any_state(const std::string& suffix = "");

// A pool just made, of any configuration, before the followed task is submitted.
counted_state new_pool();
truth valid_config(const counted_state& s);

// A state, and perhaps a step from it. With no step, `after` is `before` and `taken` is true.
struct transition {
  counted_state before;
  counted_state::arguments given;
  counted_state after;
  truth taken = true;
};

transition stay(const counted_state& s);

// The rule with unknown arguments, whose names end in `suffix`.
transition apply(const term_rulebook& book, rule r, const counted_state& s,
                 const std::string& suffix = "");

}  // namespace tidypool::proof
