// The third stage: the exhaustive search under ThreadSanitizer. Its argument is a fault to plant.
// Each schedule costs a process, so it stops at the first that it can: one with the race, if the
// second stage saw one. For one program in 16, it must also show every outcome that that stage did.

#include "proptests/tests/oracle/searching.hpp"

int main(int count, char** arguments) {
  using namespace tidypool::reality;
  for (record line; std::cin >> line; std::cout << line) {
    const outcomes wanted = line.compares_sanitized_outcomes() ? line.sanitized.seen : outcomes{};
    line.sanitized_search =
        search(generate(line.seed), {.preemptions = line.sanitized.race ? 3 : ample_preemptions,
                                     .enough = line.sanitized.race ? nullptr : &wanted,
                                     .planted_fault = count > 1 ? arguments[1] : ""});
  }
  return 0;
}
