#pragma once

#include <vector>

#include "models/proof/counted_state.hpp"

namespace tidypool::proof {

// Every run of a given length from a new pool, as one formula.
struct symbolic_run {
  struct step {
    term<rule> which;
    counted_state::arguments given;
  };

  counted_state last = new_pool();
  truth possible = valid_config(last);
  std::vector<step> steps;

  // One step more, by any rule.
  void extend(const term_rulebook& book);
};

}  // namespace tidypool::proof
