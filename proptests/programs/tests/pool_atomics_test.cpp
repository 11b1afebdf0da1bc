// This program's copy of the pool is built with tidypool_instrument.
#include <gtest/gtest.h>

#include "proptests/programs/explore.hpp"

namespace {

TEST(ShippedPool, KeepsEveryPromiseWhenAtomicsAreSchedulingPoints) {
  const tidypool::check::report found = tidypool::programs::explore({.schedules = 20'000}).report;
  EXPECT_TRUE(found.passed()) << found;
}

}  // namespace
