// A search for a way through a log, for any model. It knows nothing of pools.
#pragma once

#include <algorithm>
#include <cstdint>
#include <tidypool/check/report.hpp>
#include <unordered_set>
#include <utility>
#include <vector>

namespace tidypool::history {

struct search_result {
  check::verdict verdict = check::verdict::fail;
  std::uint32_t farthest = 0;  // The latest event at which the run was stuck.
  std::uint64_t states = 0;
};

// A `Run` is a model that has read a log up to the event `at()`, and needs a step to read on.
// `offer(moves)` adds the steps worth trying, the likeliest first. `offer_long_shots(moves)` adds
// the others, and gives its cost in hundredths of a dead end. `make(move)` takes a step and reads
// on, or is false. `save()` and `restore()` step back, and `fingerprint()` tells states apart.
//
// Depth first. No step may undo another, so only dead ends need remembering, and a log that the
// first guesses fit is checked in linear time. After a pass, `here` is at the `end`.
template <class Move, class Run>
search_result find_way(Run& here, std::uint32_t end, std::uint64_t most_dead_ends) {
  struct choice {
    decltype(here.save()) before;
    std::size_t first, next;  // In `moves`, whose tail belongs to the latest choice.
    bool long_shots = false;
  };
  search_result found;
  std::vector<choice> path;
  std::vector<Move> moves;
  std::unordered_set<std::uint64_t> dead_ends;
  std::uint64_t cost = 0;
  path.reserve(32);
  moves.reserve(128);

  for (bool moved = true; here.at() < end;) {
    if (moved && (dead_ends.empty() || !dead_ends.contains(here.fingerprint()))) {
      ++found.states;
      found.farthest = std::max(found.farthest, here.at());
      path.push_back({here.save(), moves.size(), moves.size()});
      here.offer(moves);
    }
    choice& latest = path.back();
    here.restore(latest.before);
    if (latest.next == moves.size() && !std::exchange(latest.long_shots, true)) {
      cost += here.offer_long_shots(moves);
    }
    moved = latest.next < moves.size();
    if (moved) {
      moved = here.make(moves[latest.next++]);
      continue;
    }
    dead_ends.insert(here.fingerprint());
    moves.resize(latest.first);
    path.pop_back();
    if (path.empty()) return found;
    if (dead_ends.size() + cost / 100 > most_dead_ends) {
      return {check::verdict::undecided, found.farthest, found.states};
    }
  }
  return {check::verdict::pass, end, found.states};
}

}  // namespace tidypool::history
