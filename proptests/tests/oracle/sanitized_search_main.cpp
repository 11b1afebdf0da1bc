// The third stage: the exhaustive search under ThreadSanitizer. Its arguments are N, to search one
// program in N, and a fault to plant.
//
// Each schedule costs a process, so it stops at the first that it can: one with the race, if the
// second stage saw one. For one search in 16, it must also show every outcome that that stage did.

#include <string>

#include "proptests/tests/oracle/searching.hpp"

namespace tidypool::reality {
namespace {

// The sanitizer keeps four accesses to a word, and drops one by its count of events. Real threads'
// delays vary that count, and so must this.
sighting search_for_the_race(const program& code, std::string_view fault) {
  sighting shown;
  for (unsigned events = 0; events < 4 && !shown.race && !shown.went_wrong; ++events) {
    shown = search(code, {.preemptions = 2, .extra_events = events, .planted_fault = fault});
  }
  return shown;
}

}  // namespace
}  // namespace tidypool::reality

int main(int count, char** arguments) {
  using namespace tidypool::reality;
  if (count != 3) return 2;
  const std::uint64_t one_in = std::stoull(arguments[1]);
  for (record line; std::cin >> line; std::cout << line) {
    if (line.seed % one_in != 0) continue;
    const program code = generate(line.seed);
    line.compares_outcomes = line.seed / one_in % 16 == 0;
    const outcomes wanted = line.compares_outcomes ? line.sanitized.seen : outcomes{};
    line.sanitized_search =
        line.sanitized.race ? search_for_the_race(code, arguments[2])
                            : search(code, {.preemptions = ample_preemptions, .enough = &wanted});
  }
  return 0;
}
