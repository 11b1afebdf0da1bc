// What takes MEMORY: each strategy's mean schedules to a fault or, with an argument, the rate of
// the pool's body.

#include <cstdio>

#include "proptests/scheduler/bench/bodies.hpp"
#include "proptests/scheduler/bench/measure.hpp"
#include "proptests/scheduler/bench/shapes.hpp"

int main(int count, char**) {
  using namespace tidypool::scheduler;
  using enum tidypool::check::strategy;
  if (count > 1) return std::printf("%.0f\n", rate_of(submit_against_shutdown)), 0;

  std::printf("| shape | random | pct | conflicts | mixed |\n");
  const auto print_row = [](const char* name, void (*shape)(unsigned), unsigned threads) {
    std::printf("| %s, %u threads |", name, threads);
    for (const auto strategy : {random, pct, conflicts, mixed}) {
      std::printf(" %lu |", mean_schedules(shape, threads, strategy));
    }
    std::printf("\n");
  };
  print_row("reorder", reorder, 3);
  print_row("reorder", reorder, 10);
  print_row("two stages", two_stages, 100);
}
