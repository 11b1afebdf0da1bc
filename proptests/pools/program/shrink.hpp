#pragma once

#include <functional>

#include "proptests/pools/program/program.hpp"

namespace tidypool::harness {

/// Says whether to take a program in place of a larger one, and may first tidy it. It is for the
/// caller to refuse a program that its executor cannot run, or that it has tried before.
using cut_judge = std::function<bool(program&)>;

/// Offers the programs that are one cut smaller, the boldest first, until one is taken. `thorough`
/// adds cuts in two places at once, which are too many unless a try is cheap.
bool any_cut(const program&, const cut_judge& take, bool thorough = false);

/// Cuts for as long as `still_fails` takes a cut.
program shrink(program, const cut_judge& still_fails, bool thorough = false);

}  // namespace tidypool::harness
