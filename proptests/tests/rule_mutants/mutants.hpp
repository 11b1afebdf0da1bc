#pragma once

#include <string_view>
#include <vector>

#include "models/pool.hpp"
#include "models/proof/counted_state.hpp"

namespace tidypool::model {

// One change to the rules. Like the rules, it is written once, for values and for terms.
struct fault {
  template <class Change>
  fault(Change change) : on_values(change), on_terms(change) {}

  void (*on_values)(plain_rulebook&);
  void (*on_terms)(proof::term_rulebook&);
};

struct mutant {
  std::string_view what;
  model::fault fault;
};

std::vector<mutant> rule_mutants();

}  // namespace tidypool::model
