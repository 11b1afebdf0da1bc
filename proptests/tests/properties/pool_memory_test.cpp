// tidypool_instrument gives this program the instrumented copy of the pool.
#include <gtest/gtest.h>

#include "proptests/pools/schedules/explore.hpp"

namespace {

TEST(ShippedPool, KeepsEveryPromiseUnderTheMemoryModelWithEveryAccessWatched) {
  const tidypool::check::report found =
      as_report(tidypool::harness::explore_pool({.schedules = 20'000}));
  EXPECT_TRUE(found.passed()) << found;
}

}  // namespace
