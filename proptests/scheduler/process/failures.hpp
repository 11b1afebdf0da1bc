#pragma once

namespace tidypool::scheduler {

/// From now on an uncaught exception, `std::terminate` or `exit` fails the schedule, and a fatal
/// signal leaves its stack in the trace.
void catch_failures();

/// An EXPECT that fails in a body is recorded in the child alone, and would let the test pass.
bool gtest_has_failed();

}  // namespace tidypool::scheduler
