// This program's operator new, which counts, and fails on request.
#pragma once

#include <cstdint>

namespace tidypool::test::heap {

std::int64_t allocations();
std::int64_t bytes_in_use();

// Inside a schedule: lets that many allocations succeed, and fails the next one alone.
// Those of the scheduler itself neither count nor fail.
void fail_after(int successes);
void fail_all();  // Until cancel_failure.
bool failure_is_pending();
void cancel_failure();

}  // namespace tidypool::test::heap
