#pragma once

#include <vector>

#include "models/fine_steps.hpp"
#include "models/proof/claims.hpp"

namespace tidypool::proof {

using fine_state = model::fine_state<term>;
using fine_step = model::fine_step<fine_state>;
using fine_steps = model::fine_steps<fine_state>;

inline constexpr std::string_view no_lost_wake_up = "no_lost_wake_up";
inline constexpr std::string_view shortcuts_refine_rules = "shortcuts_refine_rules";

// What the rules see of a state. The followed task has yet to be submitted.
counted_state as_the_rules_see(const fine_state& s);

// Whether the step, from `s`, is the steps of the rules that it stands for.
truth refines_rules(const fine_step& step, const fine_state& s, const fine_state::arguments& a);

// As in claims.hpp. A corollary holds for any arguments.
using fine_invariant = claim<truth(const fine_state&)>;
using fine_corollary =
    claim<truth(const fine_state&, const fine_state::arguments&, const fine_steps&)>;

std::vector<fine_invariant> fine_invariants();
std::vector<fine_corollary> fine_corollaries();

}  // namespace tidypool::proof
