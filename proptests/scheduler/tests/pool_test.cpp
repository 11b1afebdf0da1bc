// The shipped pool, as a body of real size.

#include "proptests/scheduler/bench/bodies.hpp"
#include "proptests/scheduler/tests/expect.hpp"

namespace tidypool::scheduler {
namespace {

TEST(Pool, PassesASample) {
  expect_pass(submit_against_shutdown);
  expect_pass(submit_against_shutdown_now);
}

TEST(Pool, RacingEitherShutdownIsExhaustedWithinTwoPreemptions) {
  for (const auto body : {submit_against_shutdown, submit_against_shutdown_now}) {
    const check::report report = check::explore(body, {.strategy = check::strategy::exhaustive});
    EXPECT_THAT(report.text, testing::StartsWith("PASS: exhausted within 2 preemptions"));
  }
}

}  // namespace
}  // namespace tidypool::scheduler
