#pragma once

// The third way to run: three real threads race every call of one shipped pool.

#include "proptests/pools/shipped/pool_run.hpp"

namespace tidypool::harness {

/// The seed fixes the options and each thread's calls; the system decides how they interleave.
/// A round gives its history, and throws std::runtime_error if the pool broke a promise.
class storm {
 public:
  explicit storm(std::uint64_t seed, bool lasting = false)
      : seed_(seed),
        run_(storm_program(pool_executor::everything, 0, dice_).config, where_, {}, lasting) {}

  /// For a `lasting` pool, which it leaves running and idle.
  history::record round(int calls_each) {
    abilities can = pool_executor::everything;
    for (const op closing : {op::shutdown, op::shutdown_now})
      can.ops.erase(std::string(name(closing)));
    can.extensions.erase("shutdown_within");
    return checked(run_.storm(storm_program(can, calls_each, dice_), /*last=*/false));
  }
  /// Mixes in shutdowns, and then destroys the pool.
  history::record last_round(int calls_each) {
    return checked(run_.storm(storm_program(pool_executor::everything, calls_each, dice_), true));
  }

  thread_pool& pool() { return run_.pool(); }

 private:
  history::record checked(history::record log) {
    if (where_.failure().empty()) return log;
    throw std::runtime_error("storm " + std::to_string(seed_) + ": " + where_.failure());
  }

  const std::uint64_t seed_;
  const dice dice_ = seeded_dice(seed_);
  real_threads where_;
  pool_run run_;
};

}  // namespace tidypool::harness
