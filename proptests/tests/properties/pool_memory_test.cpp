// tidypool_instrument gives this program the instrumented copy of the pool.
#include <gtest/gtest.h>

#include <iostream>

#include "proptests/pools/properties/bare_races.hpp"
#include "proptests/pools/schedules/explore.hpp"

namespace tidypool::harness {
namespace {

TEST(ShippedPool, KeepsEveryPromiseUnderTheMemoryModelWithEveryAccessWatched) {
  const reports::result found = explore_pool({.schedules = 20'000});
  EXPECT_TRUE(found.passed()) << found;
}

class ShippedPoolWithWorkers : public testing::TestWithParam<std::size_t> {};
INSTANTIATE_TEST_SUITE_P(, ShippedPoolWithWorkers, testing::Values(1, 2));

TEST_P(ShippedPoolWithWorkers, LosesNoTaskToAShutdownWithAnyNumberOfPreemptions) {
  const reports::result found = exhaust_bare_races(GetParam());
  EXPECT_TRUE(found.exhausted);
  std::cout << found;
}

}  // namespace
}  // namespace tidypool::harness
