#pragma once

#include "proptests/pools/lockstep/oracle.hpp"
#include "proptests/pools/program/generate.hpp"

namespace tidypool::harness {

/// How likely each of the calls is that a scenario may have, in the order of the table.
using op_weights = std::array<count, std::ranges::count_if(calls, [](const call_info& call) {
                                return (call.usage & (in_format_1 | in_extension)) != 0;
                              })>;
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

}  // namespace tidypool::harness
