#include "models/proof/counted_state.hpp"

#include "models/proof/fields.hpp"
#include "models/rules.hpp"

namespace tidypool::proof {

number counted_state::here(std::initializer_list<place> places) const {
  z3::expr_vector parts(context());
  for (const place at : places) parts.push_back(copies[std::size_t(at)].expr());
  return number(parts.size() == 1 ? parts[0] : z3::sum(parts));
}

truth counted_state::holds(place at, const truth& followed) const {
  return choose(followed, here({at}) > 0, size(at) > here({at}));
}

void counted_state::drop(place from, const truth& followed) {
  if (from == place::queue) {
    const truth none_behind = size(from) == ahead + here({from});
    ahead = choose(followed, {0}, ahead - one_if(ahead > 0 && (leaver_is_ahead || none_behind)));
  }
  depart(from, 1, one_if(followed));
}

void counted_state::drop_all(place from) {
  if (from == place::queue) ahead = 0;
  depart(from, size(from), here({from}));
}

void counted_state::arrive(place to, const number& all, const number& followed) {
  if (to == place::queue) {
    ahead = choose(followed > 0, size(to), ahead);
    queueings += followed;
  }
  if (is_held(to)) sizes[held_index(to)] += all;
  copies[std::size_t(to)] += followed;
  if (to == place::queue || to == place::running) accepted = accepted || followed > 0;
  if (to == place::running) runs += followed;
  if (to >= place::rejected) refused = refused || followed > 0;
}

void counted_state::depart(place from, const number& all, const number& followed) {
  if (is_held(from)) sizes[held_index(from)] -= all;
  copies[std::size_t(from)] -= followed;
}

const term_rulebook& term_rules() {
  static const term_rulebook book = model::write_rulebook<counted_state>();
  return book;
}

counted_state any_state(const std::string& suffix) {
  return unknowns<counted_state>(suffix, for_each_field);
}

counted_state new_pool() {
  counted_state s;
  static_cast<model::basic_config<term>&>(s) = any_state();
  s.copies[std::size_t(place::submitter)] = 1;
  return s;
}

truth valid_config(const counted_state& s) {
  return model::valid_sizes(s) && s.capacity >= 0 && s.on_reject >= model::policy::abort &&
         s.on_reject <= model::policy::handler;
}

transition stay(const counted_state& s) { return {.before = s, .given = {}, .after = s}; }

transition apply(const term_rulebook& book, rule r, const counted_state& s,
                 const std::string& suffix) {
  transition t = stay(s);
  t.given = unknowns<counted_state::arguments>(suffix, for_each_argument);
  t.after.leaver_is_ahead = truth::unknown("given.leaver_is_ahead" + suffix);
  t.taken = book.guard(r, t.after, t.given);
  // Each submit brings a new task: one that is submitted again gets a new id.
  if (brings_task(r)) {
    t.taken = t.taken && implies(t.given.task, s.here({place::submitter}) > 0);
  }
  book.update(r, t.after, t.given);
  return t;
}

}  // namespace tidypool::proof
