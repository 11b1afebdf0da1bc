#pragma once

#include <memory>

#include "proptests/pools/executor/executor.hpp"

namespace tidypool::harness {

/// The shipped pool in lock step: each task waits at a gate, and each reply waits for the pool to
/// settle. It knows nothing of the model, and tells that from the pool's statistics.
class gated_executor : public executor {
 public:
  gated_executor();
  ~gated_executor() override;

  const abilities& can() const override { return can_; }
  reply start(const config&) override;
  reply perform(const step&) override;
  reply observe() override;
  void stop() override { let_go(); }
  void set_timeout(seconds limit) override { timeout_ = limit; }

 private:
  class one_pool;
  bool let_go();

  abilities can_ = abilities::extended("the shipped pool");
  seconds timeout_ = default_timeout;
  std::unique_ptr<one_pool> pool_;
};

}  // namespace tidypool::harness
