// Sound and faulty twins are told apart.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "proptests/base/render.hpp"
#include "proptests/structures/tests/specs.hpp"

namespace tidypool::structures::tests {
namespace {

struct twin {
  std::string name;
  any_structure spec;
  std::vector<std::string> broken{"linearizable"};
};
void PrintTo(const twin& one, std::ostream* out) { *out << one.name; }

using SoundTwin = testing::TestWithParam<twin>;
using FaultyTwin = testing::TestWithParam<twin>;

// clang-format off
INSTANTIATE_TEST_SUITE_P(, SoundTwin, testing::ValuesIn(std::vector<twin>{
    {"map", spec_of(locked_map::none)},
    {"blocking_queue", spec_of(blocking_queue::none)},
    {"ring", spec_of(ring::none)},
    {"deque", spec_of(stealing_deque::none)},
    {"stack", spec_of(lock_free_stack::none)},
    {"semaphore", spec_of(semaphore::none)},
}), testing::PrintToStringParamName());

INSTANTIATE_TEST_SUITE_P(, FaultyTwin, testing::ValuesIn(std::vector<twin>{
    {"map_checks_then_inserts", spec_of(locked_map::checks_then_inserts)},
    {"queue_wakes_only_if_it_was_empty", spec_of(blocking_queue::wakes_only_if_it_was_empty), {"linearizable", "deadlock"}},
    {"queue_trusts_a_wake_up", spec_of(blocking_queue::trusts_a_wake_up)},
    {"ring_frees_the_slot_first", spec_of(ring::frees_the_slot_first)},
    {"ring_publishes_relaxed", spec_of(ring::publishes_relaxed)},
    {"deque_takes_without_a_fence", spec_of(stealing_deque::takes_without_a_fence)},
    {"deque_publishes_before_it_copies", spec_of(stealing_deque::publishes_before_it_copies)},
    {"deque_of_32_frees_the_old_slots", spec_of(stealing_deque::frees_the_old_slots, 32), {"use_after_free"}},
    {"stack_has_no_count", spec_of(lock_free_stack::has_no_count)},
    {"semaphore_loses_a_release", spec_of(semaphore::loses_a_release)},
    {"semaphore_awaits_a_change", spec_of(semaphore::awaits_a_change), {"linearizable", "livelock"}},
}), testing::PrintToStringParamName());
// clang-format on

TEST_P(SoundTwin, PassesAndEachPairOfCallsOverlaps) {
  const reports::result found = explore_structure(GetParam().spec, {});
  ASSERT_TRUE(found.passed()) << found;
  EXPECT_THAT(found.checked, testing::ElementsAre("linearizable"));
  EXPECT_THAT(found.sections.at(0).rows, testing::Each(testing::Not(testing::Contains("0"))))
      << found;
}

TEST_P(FaultyTwin, FailsInSixCallsBesideThoseThatFillItAndReplays) {
  const auto& [name, spec, broken] = GetParam();
  const reports::result found = explore_structure(spec, {});
  ASSERT_EQ(found.verdict(), check::verdict::fail) << found;
  EXPECT_EQ(found.broken().front(), broken.front()) << found;
  if (broken.size() > 1) {
    EXPECT_EQ(found.broken(), broken) << found;
  }
  const program left = decode(found.findings[0].program, spec).value();
  EXPECT_TRUE(has_contest(left)) << found;
  EXPECT_LE(std::ssize(left) - std::ranges::count(left, phase::before, &call::phase), 6) << found;
  const reports::result again = explore_structure(spec, {.replay = found.token()});
  EXPECT_EQ(again.broken(), found.broken()) << again;
  EXPECT_EQ(again.findings.at(0).sections.at(0).rows, found.findings[0].sections.at(0).rows);
}

}  // namespace
}  // namespace tidypool::structures::tests
