// The second stage: real threads under ThreadSanitizer, in a program that has no scheduler.

#include <fcntl.h>

#include <utility>

#include "proptests/tests/oracle/real_threads.hpp"
#include "proptests/tests/oracle/record.hpp"

namespace {
bool has_reported = false;  // The sanitizer makes one report at a time.
}

// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern "C" __attribute__((no_sanitize("thread"))) void __tsan_on_report(const void*) {
  has_reported = true;
}

int main() {
  using namespace tidypool::reality;
  dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
  for (record line; std::cin >> line; std::cout << line) {
    const program code = generate(line.seed);
    for (std::uint64_t run = 0; run < real_runs && !line.sanitized.race; ++run) {
      line.sanitized.seen.insert(run_on_real_threads(code, ~(line.seed * real_runs + run)));
      line.sanitized.race = std::exchange(has_reported, false);
    }
  }
  return 0;
}
