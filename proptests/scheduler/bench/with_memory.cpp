// What takes MEMORY: the mean schedules to a fault or, with an argument, the rate of
// the pool's body.

#include <cstdio>

#include "proptests/scheduler/bench/bodies.hpp"
#include "proptests/scheduler/bench/measure.hpp"
#include "proptests/scheduler/bench/shapes.hpp"

int main(int count, char**) {
  using namespace tidypool::scheduler;
  if (count > 1) return std::printf("%.0f\n", rate_of(submit_against_shutdown)), 0;

  std::printf("reorder among 3 threads: %lu\n", mean_schedules(reorder, 3));
  std::printf("reorder among 10 threads: %lu\n", mean_schedules(reorder, 10));
  std::printf("two stages among 100 threads: %lu\n", mean_schedules(two_stages, 100));
}
