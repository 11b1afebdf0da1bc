// tidypool_instrument gives this program the instrumented copy of the pool.
#include <gtest/gtest.h>

#include <iostream>

#include "proptests/pools/properties/bare_programs.hpp"
#include "proptests/pools/schedules/explore.hpp"

namespace tidypool::harness {
namespace {

TEST(ShippedPool, KeepsEveryPromiseUnderTheMemoryModelWithEveryAccessWatched) {
  const reports::result found = explore_pool({.schedules = 20'000});
  EXPECT_TRUE(found.passed()) << found;
}

void expect_no_loss_with_any_number_of_preemptions(std::size_t workers) {
  const reports::result found = exhaust_bare_programs(workers);
  EXPECT_TRUE(found.passed() && found.exhausted);
  std::cout << found;
}

TEST(WithNoBound, OneWorkerLosesNoTaskToAShutdown) {
  expect_no_loss_with_any_number_of_preemptions(1);
}

// It takes minutes. docs/testing.md has the command.
TEST(WithNoBound, DISABLED_TwoWorkersLoseNoTaskToAShutdown) {
  expect_no_loss_with_any_number_of_preemptions(2);
}

}  // namespace
}  // namespace tidypool::harness
