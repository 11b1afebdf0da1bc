#pragma once

#include <string_view>
#include <vector>

#include "models/proof/counted_state.hpp"

namespace tidypool::proof {

template <class Predicate>
struct claim {
  std::string_view subject;  // The promise that this is part of, or a lemma's own name.
  std::string_view says;
  Predicate* holds;
};

// True of a new pool, and kept true by every rule.
using invariant = claim<truth(const counted_state&)>;
// True of every state in which all the invariants are.
using corollary = claim<truth(const counted_state&, const term_rulebook&)>;
// True of every step from such a state.
using step_claim = claim<truth(rule, const transition&)>;

std::vector<invariant> invariants();
std::vector<corollary> corollaries();
std::vector<step_claim> step_claims();

}  // namespace tidypool::proof
