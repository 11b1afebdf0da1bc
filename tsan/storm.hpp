// Threads that race every public call of one pool, with no log. A log's lock would order them, and
// hide from ThreadSanitizer an edge that the pool fails to make. So they share nothing but the
// pool and relaxed atomics.
#pragma once

#include <atomic>
#include <memory>
#include <tidypool/thread_pool.hpp>

#include "tsan/ledger.hpp"

namespace tidypool::stress {

// The seed fixes the options and each thread's calls; the system decides how they interleave.
// Both rounds add their tasks to `sum`, and throw std::runtime_error if one is unaccounted for.
class storm {
 public:
  explicit storm(std::uint64_t seed);

  // Leaves the pool running and idle.
  void round(int calls_each, totals& sum);
  // Mixes in shutdowns, and then destroys the pool.
  void last_round(int calls_each, totals& sum);

  thread_pool& pool() { return *pool_; }
  std::uint64_t threads_asked_for() const { return starts_; }

 private:
  options draw_options();
  void race(int calls_each, bool is_last, totals& sum);

  const std::uint64_t seed_;
  std::uint64_t callers_made_ = 0;
  std::uint64_t ran_on_worker_ = 0;
  statistics at_end_{};
  std::atomic<std::uint64_t> starts_ = 0;
  std::unique_ptr<thread_pool> owned_;
  thread_pool* const pool_;  // Stays set while the destructor waits, as tasks go on calling.
};

}  // namespace tidypool::stress
