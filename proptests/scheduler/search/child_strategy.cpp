#include "proptests/scheduler/search.hpp"
#include "proptests/scheduler/strategies/strategies.hpp"

namespace tidypool::scheduler {

std::shared_ptr<chooser> strategy_for_child(std::uint64_t seed) {
  // Neither is destroyed: the process ends with its schedule.
  rendezvous& alone = *new rendezvous{};
  alone.stop_at = 1;
  const check::strategy way = seed % 3 == 0 ? check::strategy::pct : check::strategy::random;
  std::shared_ptr<chooser> strategy;
  if (seed == 0) strategy = make_replay(*new token);
  if (seed != 0) strategy = make_sampler(way, seed, {0, 1}, alone);
  strategy->begin();
  return strategy;
}

}  // namespace tidypool::scheduler
