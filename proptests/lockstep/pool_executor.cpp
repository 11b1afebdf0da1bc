#include "proptests/lockstep/pool_executor.hpp"

#include "proptests/lockstep/gated_pool.hpp"

namespace tidypool::lockstep {

pool_executor::pool_executor() = default;

pool_executor::~pool_executor() { let_go(); }

reply pool_executor::start(const config& settings) {
  if (!let_go()) throw breakdown("deadlock", "the pool of the scenario before did not terminate");
  pool_ = std::make_unique<gated_pool>(settings);
  return observe();
}

reply pool_executor::perform(const step& next) {
  try {
    return pool_->perform(next, timeout_);
  } catch (const std::exception& error) {
    throw breakdown("exception", error.what());
  }
}

reply pool_executor::observe() { return pool_->observe(timeout_); }

bool pool_executor::let_go() {
  const bool stopped = !pool_ || pool_->stop(timeout_);
  // Destroying a pool that is stuck would hang, and its failure would never be reported.
  if (!stopped) std::ignore = pool_.release();
  pool_.reset();
  return stopped;
}

}  // namespace tidypool::lockstep
