// The exhaustive search misses nothing within its bound, with the reduction or without.

#include <array>
#include <atomic>
#include <condition_variable>
#include <mutex>
#include <random>
#include <set>
#include <shared_mutex>
#include <thread>

#include "proptests/scheduler/runtime/sanitizer.hpp"
#include "proptests/scheduler/tests/expect.hpp"
#include "proptests/scheduler/tests/observations.hpp"

namespace tidypool::scheduler {
namespace {

check::settings within(unsigned preemptions, check::reduction reduction) {
  return {.schedules = 5'000'000,
          .strategy = check::strategy::exhaustive,
          .preemptions = preemptions,
          .reduction = reduction};
}

std::set<std::uint64_t> outcomes(const observations& all) {
  EXPECT_TRUE(all.result.exhausted) << all.result;
  return {all.seen.begin(), all.seen.end()};
}

/// Three threads that take random steps on two locks, a condition, a shared lock and a log.
class random_program {
 public:
  explicit random_program(unsigned seed) {
    std::minstd_rand random(seed);
    for (auto& script : scripts_) {
      script.resize(&script == &scripts_.front() ? 1 : 1 + random() % 2);
      for (unsigned& step : script) step = random() % 16;
    }
  }

  /// All that any thread saw.
  std::uint64_t operator()() const {
    world shared;
    std::array<std::uint64_t, 3> seen{};
    const auto act = [&](unsigned self) {
      for (const unsigned step : scripts_[self]) {
        seen[self] = mix(seen[self], shared.take(step / 2, shared.cells[step % 2], self));
      }
    };
    on_threads(3, act);
    return mix(mix(seen[0], seen[1]), seen[2]);
  }

 private:
  struct cell {
    std::timed_mutex timed;
    std::mutex mutex;
    std::condition_variable changed;
    std::uint64_t value = 0;
  };

  struct world {
    std::uint64_t take(unsigned kind, cell& target, unsigned self) {
      const auto stamp = [&](std::uint64_t& word) { return word = mix(word, self); };
      switch (kind) {
        case 0:
          return holding(target.mutex, [&] { return stamp(target.value); });
        case 1: {
          const std::unique_lock held(target.mutex, std::try_to_lock);
          return held ? stamp(target.value) : 0;
        }
        case 2: {
          std::unique_lock held(target.mutex);
          const auto status = target.changed.wait_for(held, 1s);
          return stamp(target.value) + static_cast<unsigned>(status);
        }
        case 3:
          target.changed.notify_one();
          return 0;
        case 4:
          return std::unique_lock(target.timed, 1s).owns_lock() ? 1 : 0;
        case 5:
          return holding<std::shared_lock<std::shared_mutex>>(table_mutex, [&] { return table; });
        case 6:
          return holding<std::lock_guard<std::shared_mutex>>(table_mutex,
                                                             [&] { return stamp(table); });
        default:
          schedule_point();
          const bookkeeping unseen(&log);
          return stamp(log);
      }
    }

    std::array<cell, 2> cells;
    std::shared_mutex table_mutex;
    std::uint64_t table = 0;
    std::uint64_t log = 0;
  };

  std::array<std::vector<unsigned>, 3> scripts_;
};

TEST(Reduction, ReachesTheOutcomesOfTheFullSearchInFewerSchedules) {
  const unsigned programs = sanitizer::present() ? 2 : 60;
  std::size_t full_cost = 0;
  std::size_t reduced_cost = 0;
  for (unsigned seed = 1; seed <= programs; ++seed) {
    for (unsigned bound = 0; bound <= 2; ++bound) {
      const observations full =
          observe(random_program(seed), within(bound, check::reduction::never));
      check::settings settings = within(bound, check::reduction::always);
      settings.jobs = seed % 4 == 0 ? 3 : 1;
      const observations reduced = observe(random_program(seed), settings);
      ASSERT_EQ(outcomes(reduced), outcomes(full)) << "seed " << seed << ", bound " << bound;
      full_cost += full.seen.size();
      reduced_cost += reduced.seen.size();
    }
  }
  EXPECT_LT(reduced_cost, full_cost * 3 / 4);
}

/// The order in which two threads each wrote their name three times.
std::uint64_t shuffle() {
  std::uint64_t word = 0;
  const auto write = [&](unsigned name) {
    for (int count = 0; count < 3; ++count) {
      schedule_point();
      const bookkeeping unseen(&word);
      word = word * 2 + name;
    }
  };
  on_threads(2, write);
  return word;
}

TEST(Exhaustive, FindsEveryInterleavingThatItsBoundAllows) {
  // Of the 20 shuffles, k preemptions allow those that pass over an unfinished thread k times.
  const std::vector<std::size_t> expected = {1, 4, 10, 16, 19, 20};
  for (const auto reduction : {check::reduction::never, check::reduction::always}) {
    for (unsigned bound = 0; bound < expected.size(); ++bound) {
      EXPECT_EQ(outcomes(observe(shuffle, within(bound, reduction))).size(), expected[bound]);
    }
  }
}

TEST(Exhaustive, SaysWithinWhichBound) {
  EXPECT_THAT(search_of(shuffle, within(2, check::reduction::never)).summary,
              testing::StartsWith("exhausted within 2 preemptions"));
  EXPECT_THAT(search_of(shuffle, within(1000, check::reduction::always)).summary,
              HasSubstr("a higher bound would add none"));
}

TEST(Exhaustive, DoesNotTrustTheReductionWithASmallProgram) {
  const auto unseen_sharing = [] {
    std::atomic<int> sum = 0;
    on_threads(2, [&](unsigned) {
      const int seen = sum;
      use_own_mutex();
      sum = seen + 1;
    });
    require(sum == 2);
  };
  expect_failure("assertion", unseen_sharing, {.strategy = check::strategy::exhaustive});
}

}  // namespace
}  // namespace tidypool::scheduler
