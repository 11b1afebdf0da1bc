#include "models/proof/symbolic_run.hpp"

#include <string>

namespace tidypool::proof {

void symbolic_run::extend(const term_rulebook& book) {
  const std::string suffix = "." + std::to_string(steps.size() + 1);
  step next{.which = term<rule>::unknown("rule" + suffix), .given = {}};
  counted_state after = last;
  truth taken = false;
  for (const auto& r : model::rules) {
    const transition t = apply(book, r.id, last, suffix);
    const truth chosen = next.which == r.id;
    next.given = t.given;
    taken = taken || (chosen && t.taken);
    for_each_field(
        [&](const std::string&, auto& merged, const auto& old_value, const auto& new_value) {
          if (!z3::eq(old_value.expr(), new_value.expr())) {
            merged = choose(chosen, new_value, merged);
          }
        },
        after, t.before, t.after);
  }
  last = after;
  possible = possible && taken;
  steps.push_back(next);
}

}  // namespace tidypool::proof
