// The shipped pool, as a body of real size.

#include "proptests/scheduler/bench/bodies.hpp"
#include "proptests/scheduler/tests/expect.hpp"

namespace tidypool::scheduler {
namespace {

TEST(Pool, PassesASample) {
  expect_pass(submit_against_shutdown);
  expect_pass(submit_against_shutdown_now);
}

TEST(Pool, RacingEitherShutdownIsExhausted) {
  const unsigned bound = sanitizer::present() ? 1 : 2;
  for (const auto body : {submit_against_shutdown, submit_against_shutdown_now}) {
    const result found =
        search_of(body, {.strategy = check::strategy::exhaustive, .preemptions = bound});
    EXPECT_TRUE(found.exhausted) << found;
  }
}

}  // namespace
}  // namespace tidypool::scheduler
