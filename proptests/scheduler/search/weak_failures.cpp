#include "proptests/scheduler/search/weak_failures.hpp"

#include "proptests/scheduler/search/fresh_search.hpp"

namespace tidypool::scheduler {

bool rests_on_weak_memory(const runner& run, const outcome& failure) {
  const auto is_weak = [](const choice& made) {
    return made.about == topic::stale_read || made.about == topic::failed_exchange;
  };
  token without = failure.schedule;
  if (!failure.found.is_failure() || std::erase_if(without.choices, is_weak) == 0) return false;
  // A livelock is a schedule that is too long, until it has been looked into.
  const bool is_endless = std::ranges::count(failure.found.broken, "livelock") != 0;
  const outcome again = (is_endless ? run.briefly() : run).replay(without);
  return is_endless ? again.end != ending::too_long : !again.fails_like(failure);
}

advice search_sequentially(runner run, check::settings settings, const token* guide) {
  job quiet = run.work;
  quiet.shows_places = false;
  run.setup.modes |= sequential;
  settings.shrink = settings.keep_going = false;
  const check::verdict verdict = search_afresh({quiet, run.setup}, settings, guide).verdict();
  return verdict == check::verdict::fail   ? advice::fails_sequentially_too
         : verdict == check::verdict::pass ? advice::passes_sequentially
                                           : advice::is_undecided_sequentially;
}

}  // namespace tidypool::scheduler
