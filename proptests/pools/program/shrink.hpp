#pragma once

#include "proptests/pools/program/program.hpp"
#include "proptests/search/shrink.hpp"

namespace tidypool::harness {

/// It must refuse a program that its executor cannot run, or that it has tried before.
using cut_judge = search::cut_judge<program>;

/// Offers the programs that are one cut smaller, the boldest first, until one is taken. `thorough`
/// adds cuts in two places at once, which are too many unless a try is cheap.
bool any_cut(const program&, const cut_judge& take, bool thorough = false);

/// Cuts for as long as `still_fails` takes a cut.
program shrink(program, const cut_judge& still_fails, bool thorough = false);

}  // namespace tidypool::harness
