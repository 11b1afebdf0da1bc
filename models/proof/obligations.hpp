#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "models/proof/counted_state.hpp"
#include "models/proof/query.hpp"

namespace tidypool::proof {

// One thing to be shown of the rules.
struct obligation {
  enum class form {
    base,       // The goal holds of a new pool.
    inductive,  // It holds of every step that starts where all the invariants hold.
    witness,    // It holds at the end of a run from a new pool.
  };

  std::string subject;
  std::string says;
  form shape;
  bool invariant = false;  // Whether the other obligations assume this one's goal.
  std::optional<rule> step = std::nullopt;
  std::function<truth(const transition&)> goal;
  std::vector<rule> lead_in{};     // A witness's earlier steps.
  std::string_view vouches_for{};  // As in a query.

  // The step that this obligation is about, or no step, from a given state.
  transition from(const counted_state& s, const term_rulebook& book) const;
};

// The whole proof of the rules. `book` must outlive the result.
std::vector<query> rule_queries(const term_rulebook& book);

// Where the obligations of one form start: a state, and what is known of it.
struct premise {
  counted_state state;
  truth known;
};

premise premise_of(obligation::form shape);

}  // namespace tidypool::proof
