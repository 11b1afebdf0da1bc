#pragma once

#include <chrono>
#include <cstdint>

namespace tidypool::programs {

// Runs the programs of a seed on real threads, with the checks that the search uses, in a child
// process. True if one fails, crashes or hangs before the child has used that much CPU time.
bool fails_on_real_threads(std::uint64_t seed, std::chrono::microseconds cpu_time);

}  // namespace tidypool::programs
