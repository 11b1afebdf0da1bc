// The shipped pool keeps its promises under every schedule tried, of every program generated.
#include <gtest/gtest.h>

#include "proptests/programs/explore.hpp"
#include "proptests/programs/generate.hpp"
#include "proptests/programs/tests/property.hpp"

namespace tidypool::programs {
namespace {

constexpr std::uint64_t schedules = SAMPLE_SIZE;

TEST(ShippedPool, KeepsEveryPromiseInTheProgramsThatRapidCheckGenerates) {
  const std::optional<counterexample> failure = check_property(schedules);
  EXPECT_FALSE(failure) << failure->report;
}

TEST(ShippedPool, KeepsEveryPromiseInASeededSample) {
  const check::report found = explore({.schedules = schedules}).report;
  EXPECT_TRUE(found.passed()) << found;
  EXPECT_EQ(found.schedules, schedules);
}

TEST(Program, SurvivesAToken) {
  for (std::uint64_t number = 0; number < 300; ++number) {
    const program made = generate(number);
    ASSERT_EQ(decode(encode(made)), made) << describe(made);
    for (const program& less : smaller(made)) ASSERT_EQ(decode(encode(less)), less);
  }
}

TEST(Program, IsNotMadeOfAnyOtherBytes) {
  const std::string good = encode(two_task_race(action::shutdown));
  for (std::size_t at = 0; at < good.size(); ++at) {
    std::string bad = good;
    bad[at] = '\xff';
    if (const std::optional<program> read = decode(bad)) {
      EXPECT_EQ(read->setup.failing_starts, 255);  // The one field with no spare value.
    }
  }
  EXPECT_FALSE(decode(""));
  EXPECT_FALSE(decode(good + '\0'));
}

}  // namespace
}  // namespace tidypool::programs
