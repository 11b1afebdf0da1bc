#pragma once

#include <cstddef>
#include <functional>
#include <utility>

namespace tidypool::search {

/// Says whether to take a program in place of a larger one, and may first tidy it.
template <class Program>
using cut_judge = std::function<bool(Program&)>;

/// Cuts for as long as `still_fails` takes a cut. `any_cut(program, judge)` offers the programs
/// that are one cut smaller, the boldest first, and returns whether one was taken.
///
/// A cut that was refused is not offered again until the others have had their turn.
template <class Program, class AnyCut>
Program shrink(Program best, const AnyCut& any_cut, const cut_judge<Program>& still_fails) {
  for (std::size_t refused = 0;;) {
    std::size_t offered = 0;
    const auto take = [&](Program& less) {
      if (offered++ < refused || !still_fails(less)) return false;
      best = std::move(less);
      return true;
    };
    const bool cut = any_cut(Program(best), take);
    if (!cut && refused == 0) return best;
    refused = cut ? offered - 1 : 0;
  }
}

}  // namespace tidypool::search
