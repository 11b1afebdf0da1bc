// With every access watched, the search finds each fault of proptests/tests/mutants/orders.mutants.

#include <gtest/gtest.h>

#include <algorithm>
#include <thread>
#include <tidypool/check.hpp>
#include <tidypool/this_task.hpp>
#include <tidypool/thread_pool.hpp>

#include "proptests/tests/mutants/mutants.hpp"

namespace tidypool::harness {
namespace {

void passes_plain_data_over_each_edge() {
  int reason = 0;
  thread_pool pool({.core_size = 1});
  const auto make_text = [] { return std::string(40, 'x'); };
  const std::size_t edge = check::choose(4);
  if (edge == 0) {
    check::require(pool.submit(make_text).get().size() == 40);
  } else if (edge == 1) {
    std::ignore = pool.submit(make_text);
  } else {
    pool.execute(
        [&reason, is_told = edge == 2 ? this_task::is_interrupted : this_task::clear_interrupt] {
          while (!is_told()) std::this_thread::yield();
          check::require(reason == 1);
        });
    reason = 1;
    pool.shutdown_now();
  }
}

TEST(Orders, AreEnoughAsShipped) {
  mutants::choose("");
  const check::report found =
      check::explore(passes_plain_data_over_each_edge, {.schedules = 4'000});
  EXPECT_TRUE(found.passed()) << found;
}

TEST(Orders, AreEachMissedWhenWeakened) {
  for (const mutants::mutant& each : mutants::all()) {
    mutants::choose(each.name);
    const check::report found = check::explore(passes_plain_data_over_each_edge, {.shrink = false});
    EXPECT_EQ(std::ranges::count(found.broken, "data_race"), 1) << each.name << ": " << found;
  }
}

}  // namespace
}  // namespace tidypool::harness
