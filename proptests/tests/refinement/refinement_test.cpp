// The proof is of the finer model. These hold the shipped pool to it.

#include <gtest/gtest.h>

#include <iostream>

#include "proptests/tests/refinement/programs.hpp"
#include "proptests/tests/refinement/watcher.hpp"

namespace tidypool::refinement {
namespace {

void expect_followed(const scheduler::result& found) {
  EXPECT_TRUE(found.passed()) << found;
  EXPECT_GT(found.tallies[whole_sections], found.schedules);
  EXPECT_GT(found.tallies[overlapping_shortcuts], 0U);
  std::cout << found.schedules << " schedules, " << found.tallies[whole_sections]
            << " sections under both halves, " << found.tallies[rests] << " with the lock free, "
            << found.tallies[overlapping_shortcuts] << " overlaps of the shortcuts\n";
}

TEST(Refinement, EachChangeToThePoolIsStepsOfTheFinerModel) {
  expect_followed(watch_programs(10'000));
}

TEST(Refinement, HoldsHoweverTheTwoShortcutsOverlap) {
  const scheduler::result found = watch_both_shortcuts();
  expect_followed(found);
  EXPECT_TRUE(found.exhausted);
}

}  // namespace
}  // namespace tidypool::refinement
