// The programs and the delays of `tidypool stress`.
#pragma once

#include "proptests/pools/program/generate.hpp"
#include "proptests/pools/stress/race.hpp"

namespace tidypool::harness {

/// Two or three threads of a few calls each. Nothing, if the executor allows no configuration.
std::optional<program> race_program(const abilities&, const dice&);

/// Whether the executor allows it, and its sizes stay valid whatever order its calls take.
bool may_race(const program&, const abilities&);

/// The delays to try, a round each, on a program that passed so many pause points. The first delay
/// of each round is at another point, and together they span them all.
std::vector<delays> delays_for(count points, const dice&);

}  // namespace tidypool::harness
