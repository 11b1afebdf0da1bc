// The first stage: real threads, with nothing watching. Its arguments are a first seed and a count.

#include <string>

#include "proptests/tests/oracle/real_threads.hpp"
#include "proptests/tests/oracle/record.hpp"

int main(int count, char** arguments) {
  using namespace tidypool::reality;
  if (count != 3) return 2;
  const std::uint64_t first = std::stoull(arguments[1]), end = first + std::stoull(arguments[2]);
  for (std::uint64_t seed = first; seed < end; ++seed) {
    const program code = generate(seed);
    record line{seed};
    for (std::uint64_t run = 0; run < real_runs; ++run) {
      line.plain.seen.insert(run_on_real_threads(code, seed * real_runs + run));
    }
    std::cout << line;
  }
  return 0;
}
