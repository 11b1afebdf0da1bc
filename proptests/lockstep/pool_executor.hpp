#pragma once

#include <memory>

#include "proptests/lockstep/executor.hpp"

namespace tidypool::lockstep {

class gated_pool;

/// The shipped pool, on real threads.
class pool_executor : public executor {
 public:
  pool_executor();
  ~pool_executor() override;

  const abilities& can() const override { return can_; }
  reply start(const config&) override;
  reply perform(const step&) override;
  reply observe() override;
  void set_timeout(seconds limit) override { timeout_ = limit; }
  void abandon() override { let_go(); }

 private:
  bool let_go();

  abilities can_ = abilities::extended("the shipped pool");
  seconds timeout_ = default_timeout;
  std::unique_ptr<gated_pool> pool_;
};

}  // namespace tidypool::lockstep
