// A search for a way through a log, for any model.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <tidypool/check/report.hpp>
#include <unordered_set>
#include <utility>
#include <vector>

namespace tidypool::search {

struct search_result {
  check::verdict verdict = check::verdict::fail;
  std::uint32_t farthest = 0;  // The latest event at which the run was stuck.
  std::uint64_t states = 0;
};

// A wrong guess may show only much later, and undoing the choices between one by one takes for
// ever. So a search that gets no farther goes back, farther each time, and guesses in another way.
class retreat {
 public:
  void on_progress() { dead_ends_ = 0, reach_ = nearest, patience_ = nearest; }

  // After each dead end: the event to go back to, if it is time.
  std::optional<std::uint32_t> due(std::uint32_t farthest) {
    if (++dead_ends_ < patience_) return std::nullopt;
    dead_ends_ = 0;
    patience_ += patience_ / 8;
    reach_ = std::min<std::uint64_t>(reach_ + reach_ / 4, farthest);
    return static_cast<std::uint32_t>(farthest - reach_);
  }

 private:
  static constexpr std::uint64_t nearest = 128;
  std::uint64_t dead_ends_ = 0, reach_ = nearest, patience_ = nearest;
};

// A `Run` is a model that has read a log up to the event `at()`, and needs a step to read on.
// `offer(moves)` adds the steps worth trying, the likeliest first. `offer_long_shots(moves)` adds
// the others, and gives its cost in hundredths of a dead end. `make(move)` takes a step and reads
// on, or is false. `save()` and `restore()` step back, and `fingerprint()` tells states apart.
// `guess_anew()` changes the order of later offers.
//
// Depth first. No step may undo another, so only dead ends need remembering, and a log that the
// first guesses fit is checked in linear time. After a pass, `here` is at the `end`.
template <class Move, class Run>
search_result find_way(Run& here, std::uint32_t end, std::uint64_t most_dead_ends) {
  struct choice {
    decltype(here.save()) before;
    std::uint32_t at;
    std::size_t first, next;  // In `moves`, whose tail belongs to the latest choice.
    bool long_shots = false;
  };
  search_result found;
  std::vector<choice> path;
  std::vector<Move> moves;
  std::unordered_set<std::uint64_t> dead_ends;
  std::uint64_t cost = 0;
  retreat stall;
  const std::size_t longest_path =
      8 * std::size_t{end} + 200'000;  // Memory follows the log's size.
  path.reserve(32);
  moves.reserve(128);

  for (bool moved = true; here.at() < end;) {
    if (moved && (dead_ends.empty() || !dead_ends.contains(here.fingerprint()))) {
      ++found.states;
      if (here.at() > found.farthest) found.farthest = here.at(), stall.on_progress();
      path.push_back({here.save(), here.at(), moves.size(), moves.size()});
      here.offer(moves);
    }
    if (path.size() > longest_path)
      return {check::verdict::undecided, found.farthest, found.states};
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
    if (const auto back = stall.due(found.farthest)) {
      do {
        here.restore(path.back().before);
        moves.resize(path.back().first);
        path.pop_back();
      } while (!path.empty() && path.back().at >= *back);
      here.guess_anew();
      moved = true;
    }
  }
  return {check::verdict::pass, end, found.states};
}

}  // namespace tidypool::search
