#include "models/proof/obligations.hpp"

#include "models/proof/claims.hpp"
#include "models/proof/counterexample.hpp"
#include "models/proof/witnesses.hpp"

namespace tidypool::proof {
namespace {

using form = obligation::form;

obligation upholds(const invariant& c, form shape, std::optional<rule> step) {
  return {std::string(c.subject), std::string(c.says), shape, true, step, [c](const transition& t) {
            return c.holds(t.after);
          }};
}

std::vector<obligation> obligations(const term_rulebook& book) {
  std::vector<obligation> all;
  for (const invariant& c : invariants()) all.push_back(upholds(c, form::base, std::nullopt));
  for (const auto& r : model::rules) {
    for (const invariant& c : invariants()) all.push_back(upholds(c, form::inductive, r.id));
    for (const step_claim& c : step_claims()) {
      all.push_back({std::string(c.subject), std::string(c.says), form::inductive, false, r.id,
                     [c, id = r.id](const transition& t) { return c.holds(id, t); }});
    }
  }
  for (const corollary& c : corollaries()) {
    all.push_back({std::string(c.subject), std::string(c.says), form::inductive, false,
                   std::nullopt,
                   [c, &book](const transition& t) { return c.holds(t.before, book); }});
  }
  for (const witness& w : witnesses()) {
    all.push_back({std::string(not_vacuous),
                   w.says,
                   form::witness,
                   false,
                   w.run.back(),
                   w.goal,
                   {w.run.begin(), w.run.end() - 1},
                   w.vouches_for});
  }
  return all;
}

}  // namespace

transition obligation::from(const counted_state& s, const term_rulebook& book) const {
  transition t = stay(s);
  const auto go_on = [&](rule r, const std::string& suffix) {
    const truth so_far = t.taken;
    t = apply(book, r, t.after, suffix);
    t.taken = so_far && t.taken;
  };
  for (std::size_t i = 0; i < lead_in.size(); ++i) go_on(lead_in[i], "." + std::to_string(i + 1));
  if (step) go_on(*step, "");
  return t;
}

std::vector<query> rule_queries(const term_rulebook& book) {
  const premise fresh = premise_of(form::base);
  const premise any = premise_of(form::inductive);
  std::vector<query> all;
  for (const obligation& o : obligations(book)) {
    const premise& start = o.shape == form::inductive ? any : fresh;
    const transition t = o.from(start.state, book);
    const std::string_view no_step = o.shape == form::base ? "new_pool" : "";
    all.push_back({o.subject, o.says, std::string(o.step ? name(*o.step) : no_step), layer::rules,
                   o.invariant, start.known,
                   t.taken && (o.shape == form::witness ? o.goal(t) : !o.goal(t)),
                   [o, &book] { return counterexample(o, book); }, o.vouches_for});
  }
  return all;
}

premise premise_of(form shape) {
  if (shape != form::inductive) return {new_pool(), valid_config(new_pool())};
  premise any{any_state(), true};
  for (const invariant& c : invariants()) any.known = any.known && c.holds(any.state);
  return any;
}

}  // namespace tidypool::proof
