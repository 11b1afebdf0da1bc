// The shipped pool keeps its promises under every schedule tried, of every program generated.
#include <gtest/gtest.h>

#include "proptests/program/generate.hpp"
#include "proptests/program/payload.hpp"
#include "proptests/program/shrink.hpp"
#include "proptests/run/explore.hpp"
#include "proptests/run/tests/property.hpp"

namespace tidypool::harness {
namespace {

constexpr std::uint64_t schedules = SAMPLE_SIZE;

TEST(ShippedPool, KeepsEveryPromiseInTheProgramsThatRapidCheckGenerates) {
  const std::optional<counterexample> failure = check_property(schedules);
  EXPECT_FALSE(failure) << failure->report;
}

TEST(ShippedPool, KeepsEveryPromiseInASeededSample) {
  const check::report found = explore_pool({.schedules = schedules}).report;
  EXPECT_TRUE(found.passed()) << found;
  EXPECT_EQ(found.schedules, schedules);
  EXPECT_EQ(found.checked.size(), 15);
}

TEST(Program, SurvivesAToken) {
  const auto is_lost = [](const program& p) {
    return describe(decode_for_pool(encode_for_pool(p)).value()) != describe(p);
  };
  for (std::uint64_t number = 0; number < 300; ++number) {
    const program made = numbered_pool_program(first_with_subtasks + number);
    ASSERT_FALSE(is_lost(made) || any_cut(made, is_lost)) << describe(made);
  }
}

TEST(Program, IsNotMadeOfAnyOtherBytes) {
  const std::string good = encode_for_pool(two_task_race(op::shutdown));
  for (std::size_t at = 0; at < good.size(); ++at) {
    std::string bad = good;
    bad[at] = '\xff';
    if (const std::optional<program> read = decode_for_pool(bad)) {
      EXPECT_EQ(read->config.failing_starts, 255);  // The one field with no spare value.
    }
  }
  EXPECT_FALSE(decode_for_pool(""));
  EXPECT_FALSE(decode_for_pool(good + '\0'));
}

}  // namespace
}  // namespace tidypool::harness
