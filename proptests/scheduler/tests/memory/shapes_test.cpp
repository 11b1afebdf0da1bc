#include "proptests/scheduler/bench/shapes.hpp"

#include <gtest/gtest.h>

namespace tidypool::scheduler {
namespace {

TEST(Search, FindsAFaultAmongManyLikeThreadsInFewSchedules) {
  EXPECT_LE(mean_schedules(reorder, 10), 20);
  EXPECT_LE(mean_schedules(two_stages, 100), 450);
}

}  // namespace
}  // namespace tidypool::scheduler
