// Programs whose traces can be counted.

#include <sys/resource.h>

#include <array>
#include <atomic>

#include "proptests/scheduler/tests/expect.hpp"

namespace tidypool::scheduler {
namespace {

result exhausting(const program& body, unsigned jobs = 1, std::uint64_t budget = 1'000'000) {
  return search_of(body, {.schedules = budget,
                          .strategy = check::strategy::exhaustive,
                          .preemptions = check::unbounded,
                          .jobs = jobs});
}

void expect_traces(std::uint64_t traces, const program& body) {
  const result alone = exhausting(body);
  EXPECT_TRUE(alone.exhausted) << alone;
  EXPECT_GE(alone.schedules, traces);
  EXPECT_LE(alone.schedules, traces + traces / 10);
  const result shared = exhausting(body, 3);
  EXPECT_TRUE(shared.exhausted) << shared;
  EXPECT_GE(shared.schedules, traces);
  EXPECT_LE(shared.schedules, 2 * traces);
}

/// A std::jthread ends with a weak exchange, each failure of which is another trace.
void on_plain_threads(unsigned count, const std::function<void(unsigned)>& part) {
  std::vector<std::thread> all;
  while (all.size() < count) all.emplace_back(std::cref(part), all.size());
  for (std::thread& one : all) one.join();
}

void lock_once(unsigned threads) {
  std::mutex mutex;
  on_plain_threads(threads, [&](unsigned) { holding(mutex, [] {}); });
}

TEST(Traces, OfTwelveThreadsThatShareNothing) {
  expect_traces(1, [] {
    std::array<std::atomic<int>, 12> own{};
    on_plain_threads(12, [&](unsigned self) { own[self] = 1, use_own_mutex(), own[self] = 2; });
  });
}

TEST(Traces, OfAWriterAndEightReaders) {
  expect_traces(256, [] {
    std::atomic<int> value = 0;
    on_plain_threads(9, [&](unsigned self) { self == 4 ? value.store(1) : void(value.load()); });
  });
}

TEST(Traces, OfSixThreadsThatLockOnce) {
  expect_traces(720, [] { lock_once(6); });
}

TEST(Traces, OfEightPairsOfLockers) {
  for (const bool side_by_side : {true, false}) {
    expect_traces(256, [&] {
      std::array<std::mutex, 8> mutexes;
      on_plain_threads(
          16, [&](unsigned self) { holding(mutexes[side_by_side ? self / 2 : self % 8], [] {}); });
    });
  }
}

long most_memory_of_a_child() {
  rusage used{};
  getrusage(RUSAGE_CHILDREN, &used);
  return used.ru_maxrss;
}

TEST(Traces, TakeNoMemoryOnceTheyAreSearched) {
  ASSERT_EQ(exhausting([] { lock_once(9); }, 1, 2'000).why(), reason::budget);
  const long before = most_memory_of_a_child();
  ASSERT_EQ(exhausting([] { lock_once(9); }, 1, 50'000).why(), reason::budget);
  EXPECT_LE(most_memory_of_a_child(), before + 512);
}

TEST(Traces, ThatAreLeftAreEstimated) {
  const result cut = exhausting([] { lock_once(7); }, 1, 2'000);
  ASSERT_EQ(cut.why(), reason::budget);
  EXPECT_THAT(cut.findings[0].what, testing::ContainsRegex("some ([3-9]|[1-9],0)00 more"));
}

}  // namespace
}  // namespace tidypool::scheduler
