#pragma once

#include <functional>
#include <optional>

#include "proptests/lockstep/abilities.hpp"
#include "proptests/lockstep/oracle.hpp"

namespace tidypool::lockstep {

/// The source of every random choice: a number from 0 up to, and not including, its argument.
/// Smaller numbers give simpler scenarios.
using dice = std::function<count(count)>;

/// How likely each op is, indexed as `op_names` is.
using op_weights = std::array<count, op_names.size()>;
inline constexpr op_weights usual_weights{48, 28, 5, 7, 5, 5, 4, 3, 2, 2, 1, 3, 3, 2, 2, 3};

/// Whether a random scenario for this executor may have this config.
bool may_generate(const config&, const abilities&);

/// Nothing, if the executor allows no config.
std::optional<config> draw_config(const abilities&, const dice&);

/// A step that the executor allows and that may come next, if there is one.
std::optional<step> draw_step(const oracle&, const abilities&, const op_weights&, const dice&);

/// Drops the steps that may not be where they are, and has the model fill in every `expect`.
scenario completed(scenario, const abilities&);

/// Scenario `number` of a seed. It depends on no other scenario, and on no platform.
std::optional<scenario> generate(const abilities&, std::uint64_t seed, std::uint64_t number);

}  // namespace tidypool::lockstep
