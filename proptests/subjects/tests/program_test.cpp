#include "proptests/subjects/program.hpp"

#include <gtest/gtest.h>

#include <set>

#include "proptests/subjects/generate.hpp"

namespace tidypool::subjects {
namespace {

constexpr repertoire everything{true, true, true, true, true, true};

TEST(SubjectProgram, IsFairAndAsksOnlyForWhatTheSubjectHas) {
  for (unsigned bits = 0; bits < 32; ++bits) {
    const auto has = [&](unsigned bit) { return (bits >> bit & 1) != 0; };
    const repertoire may{has(0), has(1), has(2), has(3), has(3), has(4)};
    for (std::uint64_t number = 0; number < 200; ++number) {
      const program p = generate(number, may);
      ASSERT_TRUE(is_fair(p) && may.allows(p) && !has_onlooker(p)) << describe(p);
    }
  }
}

TEST(SubjectProgram, UsesEveryStepAndWorkerCountEarlyInASample) {
  std::set<step> steps;
  std::set<std::size_t> workers;
  for (std::uint64_t number = 0; number < 50; ++number) {
    const program p = generate(number, everything);
    workers.insert(p.workers);
    for (const script& thread : p.threads) steps.insert(thread.begin(), thread.end());
  }
  EXPECT_EQ(steps.size(), static_cast<std::size_t>(step::await_termination) + 1);
  EXPECT_EQ(workers, (std::set<std::size_t>{1, 2, 3}));
}

TEST(SubjectProgram, SurvivesItsEncoding) {
  for (std::uint64_t number = 0; number < 500; ++number) {
    const program p = generate(first_with_onlookers + number, everything);
    ASSERT_EQ(describe(decode(encode(p)).value()), describe(p));
  }
}

TEST(SubjectProgram, ThatCouldHangASoundPoolIsNotDecoded) {
  using enum step;
  EXPECT_FALSE(decode(""));
  EXPECT_FALSE(decode(encode({.workers = 1, .threads = {{submit_holder, submit}}})));
  EXPECT_FALSE(decode(encode({.threads = {{await_termination}}, .ending = {shutdown}})));
  EXPECT_FALSE(decode(encode({.threads = {{await_termination, shutdown}}})));
  EXPECT_TRUE(decode(encode({.threads = {{await_termination}, {shutdown}}})));
}

TEST(SubjectProgram, ShrinksToNothingByFairCuts) {
  for (std::uint64_t number = 0; number < 100; ++number) {
    program p = generate(number, everything);
    for (auto cuts = smaller(p); !cuts.empty(); cuts = smaller(p)) {
      p = cuts[number % cuts.size()];
      ASSERT_TRUE(is_fair(p));
    }
    EXPECT_EQ(describe(p), "1 worker");
  }
}

}  // namespace
}  // namespace tidypool::subjects
