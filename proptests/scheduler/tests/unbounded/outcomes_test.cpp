// The search with no bound on preemptions misses nothing that it says it has covered.

#include <atomic>
#include <set>

#include "proptests/scheduler/tests/expect.hpp"
#include "proptests/scheduler/tests/observations.hpp"
#include "proptests/scheduler/tests/unbounded/random_program.hpp"

namespace tidypool::scheduler {
namespace {

check::settings without_a_bound() {
  return {.schedules = 5'000'000,
          .strategy = check::strategy::exhaustive,
          .preemptions = check::unbounded};
}

std::set<std::uint64_t> outcomes_of(const drawn_program& drawn, check::settings how) {
  how.background_threads = drawn.leaves_threads;
  const observations all = observe(std::cref(drawn), how);
  EXPECT_TRUE(all.result.exhausted) << drawn.text() << '\n' << all.result;
  return {all.seen.begin(), all.seen.end()};
}

bool agrees_with_the_full_search(std::uint64_t seed, const drawn_program& drawn) {
  check::settings reduced = without_a_bound();
  reduced.early_timeouts = seed % 5 != 0;
  if (seed % 2 == 0)
    reduced.allowance = {.retries = unsigned(seed % 3), .early_timeouts = 1, .unusual_values = 1};
  check::settings full = reduced;
  full.reduction = check::reduction::never;
  reduced.jobs = seed % 16 == 1 ? 3 : 1;
  return outcomes_of(drawn, reduced) == outcomes_of(drawn, full);
}

using SourceSets = testing::TestWithParam<std::uint64_t>;
INSTANTIATE_TEST_SUITE_P(From, SourceSets, testing::Range<std::uint64_t>(0, 2000, 250));

TEST_P(SourceSets, ReachTheOutcomesOfTheSearchWithNoReduction) {
  for (std::uint64_t seed = GetParam(); seed < GetParam() + 250; ++seed) {
    const drawn_program drawn(seed, {.most_interleavings = 600});
    EXPECT_TRUE(agrees_with_the_full_search(seed, drawn))
        << "seed " << seed << ": " << drawn.text();
  }
}

TEST(Unbounded, ReachesOtherOutcomesIfADependenceIsPlantedAway) {
  std::uint64_t seed = 0;
  while (seed < 250 && agrees_with_the_full_search(
                           seed, {seed, {.most_interleavings = 600, .hides_a_dependence = true}})) {
    ++seed;
  }
  EXPECT_LT(seed, 250);
}

// These are too large for the full search. The bounded one has another reduction altogether.
TEST(Unbounded, ReachesTheOutcomesOfAnAmpleBoundInLargerPrograms) {
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    const drawn_program drawn(seed, {.most_interleavings = 1e7, .is_plain = true});
    check::settings none = without_a_bound(), ample = none;
    none.allowance.retries = 10;
    none.jobs = 1 + seed % 2;
    ample.preemptions = 1000;
    ample.reduction = check::reduction::always;
    EXPECT_EQ(outcomes_of(drawn, none), outcomes_of(drawn, ample))
        << "seed " << seed << ": " << drawn.text();
  }
}

TEST(Unbounded, FindsAStepThatStillWaitedAtTheEnd) {
  const auto body = [] {
    static std::mutex mutex;
    mutex.lock();
    std::thread([] { holding(mutex, [] { require(false); }); }).detach();
    mutex.unlock();
    mutex.lock();
    wait_until_quiet();
  };
  check::settings how = without_a_bound();
  how.background_threads = true;
  expect_failure("assertion", body, how);
}

TEST(Unbounded, FindsAFreeThatCanComeBeforeAUse) {
  const auto body = [] {
    auto* const changed = new std::condition_variable;
    std::thread other([changed] { schedule_point(), operator delete(changed); });
    schedule_point();
    changed->notify_one();
    other.join();
  };
  EXPECT_THAT(search_of(body, without_a_bound()).broken(),
              ElementsAre(testing::AnyOf("use_after_free", "destroyed_in_use")));
}

TEST(Unbounded, EndsASpinAndSaysByWhichAllowance) {
  const auto body = [] {
    std::atomic<bool> ready = false;
    std::thread other([&] { ready = true; });
    while (!ready) {
    }
    other.join();
  };
  const result found = search_of(body, without_a_bound());
  EXPECT_TRUE(found.exhausted) << found;
  EXPECT_LE(found.schedules, 4);
  EXPECT_THAT(found.caveats, Contains(HasSubstr("3 looks in vain")));
  EXPECT_THAT(found.caveats, Contains(HasSubstr("was not checked")));
}

void poll_under_a_lock(void (*pause)()) {
  std::mutex mutex;
  bool ready = false;
  const std::jthread other([&] { holding(mutex, [&] { ready = true; }); });
  while (!holding(mutex, [&] { return ready; })) pause();
}

TEST(Unbounded, EndsAPollUnderALockOnlyIfItPauses) {
  for (void (*pause)() :
       {+[] { std::this_thread::yield(); }, +[] { std::this_thread::sleep_for(1ms); }}) {
    const result found = search_of([&] { poll_under_a_lock(pause); }, without_a_bound());
    EXPECT_TRUE(found.exhausted) << found;
  }
  EXPECT_EQ(search_of([] { poll_under_a_lock([] {}); }, without_a_bound()).why(),
            reason::step_limit);
}

TEST(Unbounded, NeverPassesASpinThatNothingEnds) {
  const auto body = [] {
    std::atomic<int> sum = 0;
    on_threads(2, [&](unsigned) { sum = sum + 1; });
    while (sum != 2) std::this_thread::yield();
  };
  check::settings how = without_a_bound();
  how.step_limit = 100'000;
  expect_failure("livelock", body, how);
}

}  // namespace
}  // namespace tidypool::scheduler
