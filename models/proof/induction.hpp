#pragma once

#include <functional>
#include <string>
#include <vector>

#include "models/proof/obligations.hpp"

namespace tidypool::proof {

struct answer {
  obligation asked;
  bool discharged;
  bool undecided;  // The solver gave up.
};

// Is given a name that is fit for a file, and a whole SMT-LIB script with its expected :status.
using query_sink = std::function<void(const std::string& name, const std::string& script)>;

// Puts each obligation to Z3.
std::vector<answer> discharge(const term_rulebook& book, const std::vector<obligation>& all,
                              const query_sink& sink = {});

}  // namespace tidypool::proof
