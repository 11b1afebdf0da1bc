// This program's copy of the pool is built with tidypool_instrument.
#include <gtest/gtest.h>

#include "proptests/run/explore.hpp"

namespace {

TEST(ShippedPool, KeepsEveryPromiseWhenAtomicsAreSchedulingPoints) {
  const tidypool::check::report found =
      tidypool::harness::explore_pool({.schedules = 20'000}).report;
  EXPECT_TRUE(found.passed()) << found;
}

}  // namespace
