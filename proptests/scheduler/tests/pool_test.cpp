// The shipped pool, as a body of real size.

#include "proptests/scheduler/bench/bodies.hpp"
#include "proptests/scheduler/tests/expect.hpp"

namespace tidypool::scheduler {
namespace {

TEST(Pool, PassesASample) {
  expect_pass(submit_against_shutdown);
  expect_pass(submit_against_shutdown_now);
}

}  // namespace
}  // namespace tidypool::scheduler
