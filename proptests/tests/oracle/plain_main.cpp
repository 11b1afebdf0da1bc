// The first stage: real threads, with nothing watching. Its arguments are a first seed, a count,
// and `all` or `kernel`, which passes over the programs that have none of kernel_words.cpp.

#include <string>

#include "proptests/tests/oracle/real_threads.hpp"
#include "proptests/tests/oracle/record.hpp"

int main(int count, char** arguments) {
  using namespace tidypool::reality;
  if (count != 4) return 2;
  const bool takes_all = std::string(arguments[3]) == "all";
  for (std::uint64_t seed = std::stoull(arguments[1]), left = std::stoull(arguments[2]); left > 0;
       ++seed) {
    const program code = generate(seed);
    if (!takes_all && !code.asks_the_kernel) continue;
    --left;
    record line{seed};
    for (std::uint64_t run = 0; run < real_runs; ++run) {
      line.plain.seen.insert(run_on_real_threads(code, seed * real_runs + run));
    }
    std::cout << line;
  }
  return 0;
}
