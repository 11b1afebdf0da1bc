#include "models/proof/counted_state.hpp"

#include <algorithm>

#include "models/rules.hpp"

namespace tidypool::proof {
namespace {

bool is_held(place at) { return std::ranges::count(held_places, at) > 0; }

template <class T>
void make_unknown(term<T>& field, const std::string& name) {
  field = term<T>::unknown(name);
}

}  // namespace

number counted_state::here(std::initializer_list<place> places) const {
  z3::expr_vector parts(context());
  for (const place at : places) parts.push_back(copies[std::size_t(at)].expr());
  return number(parts.size() == 1 ? parts[0] : z3::sum(parts));
}

truth counted_state::holds(place at, const truth& followed) const {
  return choose(followed, here({at}) > 0, size(at) > here({at}));
}

truth counted_state::head() const {
  return holds(place::queue, true) && (at_head || !holds(place::queue, false));
}

void counted_state::arrive(place to, const number& all, const number& followed) {
  if (is_held(to)) sizes[std::size_t(to)] += all;
  copies[std::size_t(to)] += followed;
  if (to == place::queue || to == place::running) accepted = accepted || followed > 0;
  if (to == place::running) runs += followed;
  if (to >= place::rejected) refused = refused || followed > 0;
}

void counted_state::depart(place from, const number& all, const number& followed) {
  if (is_held(from)) sizes[std::size_t(from)] -= all;
  copies[std::size_t(from)] -= followed;
}

const term_rulebook& term_rules() {
  static const term_rulebook book = model::write_rulebook<counted_state>();
  return book;
}

counted_state any_state(const std::string& suffix) {
  counted_state s;
  for_each_field([&](const std::string& name, auto& f) { make_unknown(f, name + suffix); }, s);
  return s;
}

counted_state new_pool() {
  const counted_state any = any_state();
  counted_state s;
  s.core_size = any.core_size;
  s.max_size = any.max_size;
  s.bounded = any.bounded;
  s.capacity = any.capacity;
  s.on_reject = any.on_reject;
  s.core_timeout = any.core_timeout;
  s.grow_first = any.grow_first;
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
  make_unknown(t.given.task, "given.task" + suffix);
  make_unknown(t.given.core_size, "given.core_size" + suffix);
  make_unknown(t.given.max_size, "given.max_size" + suffix);
  make_unknown(t.given.core_timeout, "given.core_timeout" + suffix);
  make_unknown(t.after.at_head, "task.at_head" + suffix);
  t.taken = book.guard(r, t.after, t.given);
  // Each submit brings a new task: one that is submitted again gets a new id.
  if (kind(r) == model::rule_kind::submit) {
    t.taken = t.taken && implies(t.given.task, s.here({place::submitter}) > 0);
  }
  book.update(r, t.after, t.given);
  return t;
}

}  // namespace tidypool::proof
