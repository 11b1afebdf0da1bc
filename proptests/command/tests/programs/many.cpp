// As many small threaded tests as TESTS says. The first one computes for ever.
#include <gtest/gtest.h>

#include <cstdlib>
#include <string>

#include "five.h"

namespace {

class Many : public testing::TestWithParam<int> {};

TEST_P(Many, Adds) {
  EXPECT_TRUE(adds_up_soundly());
  for (volatile unsigned long count = GetParam() == 0 ? 1 : 0; count != 0;) count = count + 1;
}

const char* const how_many = std::getenv("TESTS");
INSTANTIATE_TEST_SUITE_P(, Many, testing::Range(0, how_many == nullptr ? 4 : std::stoi(how_many)));

}  // namespace
