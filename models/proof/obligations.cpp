#include "models/proof/obligations.hpp"

#include <algorithm>
#include <utility>

#include "models/proof/claims.hpp"

namespace tidypool::proof {
namespace {

using form = obligation::form;

obligation upholds(const invariant& c, form shape, std::optional<rule> step) {
  return {std::string(c.subject), std::string(c.says), shape, true, step, [c](const transition& t) {
            return c.holds(t.after);
          }};
}

// Runs that a new pool can take, given the right configuration and arguments, which the solver
// finds. Between them they fire every rule. The first passes through each run state in turn.
std::vector<std::vector<rule>> sample_runs() {
  using enum rule;
  return {
      {shutdown, shutdown_now, hook_returns, tidy, terminate, await_termination},
      {submit_starts_core, submit_waits, started_busy, submit_queues, submit_starts_extra,
       start_fails_refused, interrupt, finish, take},
      {prestart, started_idle, submit_starts_core, start_fails_queued, remove, wait_idle,
       set_core_timeout, retire_expired},
      {prestart, prestart, prestart, start_fails_idle, started_idle, started_idle, resize,
       retire_surplus, shutdown, retire_drained},
      {submit_starts_core, policy_abort, shutdown, late_reject},
      {submit_starts_core, policy_caller_runs, shutdown, late_discard},
      {submit_starts_core, started_busy, submit_queues, policy_discard_oldest},
      {submit_starts_core, policy_discard},
      {submit_starts_core, policy_block},
      {submit_starts_core, policy_handler},
  };
}

// The steps before the rule in a sample run. A rule that is in none has to fire in a new pool.
std::vector<rule> lead_in_to(rule r) {
  for (const std::vector<rule>& run : sample_runs()) {
    if (const auto at = std::ranges::find(run, r); at != run.end()) return {run.begin(), at};
  }
  return {};
}

obligation witness(std::string says, rule r, std::function<truth(const transition&)> goal) {
  return {"not_vacuous", std::move(says), form::witness, false, r, std::move(goal), lead_in_to(r)};
}

void add_witnesses(std::vector<obligation>& all) {
  for (const auto& r : model::rules) {
    all.push_back(witness("a sample run fires " + std::string(r.name), r.id,
                          [](const transition&) { return truth(true); }));
  }
  for (const auto& [state, way_in] : {std::pair{run_state::running, rule::prestart},
                                      {run_state::shutdown, rule::shutdown},
                                      {run_state::stop, rule::shutdown_now},
                                      {run_state::tidying, rule::tidy},
                                      {run_state::terminated, rule::terminate}}) {
    all.push_back(witness("a sample run reaches " + std::string(name(state)), way_in,
                          [goal = state](const transition& t) { return t.after.state == goal; }));
  }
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
  add_witnesses(all);
  return all;
}

premise premise_of(form shape) {
  if (shape != form::inductive) return {new_pool(), valid_config(new_pool())};
  premise any{any_state(), true};
  for (const invariant& c : invariants()) any.known = any.known && c.holds(any.state);
  return any;
}

}  // namespace tidypool::proof
