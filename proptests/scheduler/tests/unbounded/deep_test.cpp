// Faults that a sample finds though they need many preemptions in just the right places.

#include <array>
#include <atomic>

#include "proptests/scheduler/tests/expect.hpp"

namespace tidypool::scheduler {
namespace {

TEST(DeepFault, OfTwoThreadsThatMustTakeStrictTurns) {
  const auto body = [] {
    std::array<std::atomic<long>, 2> terms{1, 1};
    on_threads(2, [&](unsigned self) {
      for (int round = 0; round < 15; ++round) terms[self] = terms[0] + terms[1];
    });
    require(std::max<long>(terms[0], terms[1]) < 2'178'309);  // The 32nd Fibonacci number.
  };
  expect_failure("assertion", body, {.shrink = false});
}

TEST(DeepFault, OfStrictTurnsUnderALock) {
  const auto body = [] {
    std::mutex mutex;
    unsigned last = 2, turns = 0;
    on_threads(2, [&](unsigned self) {
      for (int round = 0; round < 20; ++round) {
        holding(mutex, [&] { turns += std::exchange(last, self) != self ? 1 : 0; });
      }
    });
    require(turns < 40);
  };
  expect_failure("assertion", body, {.shrink = false});
}

TEST(DeepFault, OfOneIrregularOrderThatOnlyNewValuesLeadTo) {
  const auto body = [] {
    constexpr std::string_view order = "011010001110010110100110";
    std::atomic<unsigned> matched = 0;
    unsigned taken = 0;
    std::mutex mutex;
    on_threads(2, [&](unsigned self) {
      for (int round = 0; round < 12; ++round) {
        const std::lock_guard held(mutex);
        if (matched == taken++ && order[matched] == char('0' + self)) ++matched;
      }
    });
    require(matched < order.size());
  };
  expect_failure("assertion", body, {.schedules = 100'000, .shrink = false});
}

TEST(Conflicts, LetsAThreadRunBeforeTheProcessEnds) {
  const auto body = [] { std::thread([] { use_own_mutex(), require(false); }).detach(); };
  expect_failure(
      "assertion", body,
      {.schedules = 20, .strategy = check::strategy::conflicts, .background_threads = true});
}

}  // namespace
}  // namespace tidypool::scheduler
