#include <gmock/gmock.h>

#include <latch>
#include <random>
#include <sstream>
#include <thread>
#include <tidypool/logged_pool.hpp>

#include "proptests/pools/judge/write.hpp"
#include "proptests/pools/logs/read.hpp"

namespace tidypool::history {
namespace {

record passing(const std::ostringstream& lines, bool strict = true) {
  jsonl::reader input("logged", lines.str());
  record log = read_jsonl(input);
  const judgement found = judge(log, {.strict = strict});
  EXPECT_EQ(found.verdict, verdict::pass) << explain(log, found) << lines.str();
  return log;
}

auto count_of(const record& log, kind what) {
  return std::ranges::count(log.events, what, &event::kind);
}

TEST(LoggedPool, LogsEachFateOfATask) {
  std::ostringstream lines;
  {
    std::latch gate(1);
    logged_pool pool(
        {.core_size = 1, .queue_capacity = 3, .on_reject = reject_policy::discard_oldest}, lines);
    auto sum = pool.submit([&](int a, int b) { return gate.wait(), a + b; }, 1, 2);
    const auto evicted = pool.submit([] {});
    auto cancelled = pool.submit([] {});
    const receipt removed = pool.execute([] {});
    pool.execute([] {});
    task refused = [] {};
    EXPECT_EQ(pool.try_execute(std::move(refused)).outcome, admission::rejected);
    EXPECT_TRUE(refused);  // NOLINT(bugprone-use-after-move): it was not accepted.
    EXPECT_TRUE(pool.cancel(cancelled));
    EXPECT_TRUE(pool.remove(removed.id));
    EXPECT_EQ(pool.shutdown_now().size(), 1U);
    gate.count_down();
    EXPECT_EQ(sum.get(), 3);
  }
  const record log = passing(lines);
  EXPECT_EQ(count_of(log, kind::dropped), 1);
  EXPECT_EQ(count_of(log, kind::terminated), 1);
  EXPECT_EQ(log.times.size(), log.events.size());
}

TEST(LoggedPool, LogsACancelThatIsMadeThroughTheFuture) {
  std::ostringstream lines;
  {
    std::latch gate(1);
    logged_pool pool({.core_size = 1}, lines);
    pool.execute([&] { gate.wait(); });
    EXPECT_TRUE(pool.submit([] {}).cancel());
    gate.count_down();
  }
  EXPECT_EQ(std::ranges::count(passing(lines).events, op::cancel, &event::op), 2);
}

TEST(LoggedPool, LogsASubtaskAfterShutdown) {
  std::ostringstream lines;
  {
    std::latch gate(1);
    logged_pool pool({.core_size = 2, .finish_subtasks = true}, lines);
    pool.execute([&] { gate.wait(), pool.execute([] {}); });
    pool.shutdown();
    gate.count_down();
  }
  EXPECT_EQ(count_of(passing(lines), kind::end), 2);
}

TEST(LoggedPool, FinishesSubtasksInItsDestructor) {
  std::ostringstream lines;
  {
    std::latch closing(1);
    logged_pool pool({.core_size = 1, .on_shutdown = [&] { closing.count_down(); }}, lines);
    pool.execute([&] { closing.wait(), pool.execute([] {}); });
  }
  EXPECT_EQ(count_of(passing(lines), kind::end), 2);
}

TEST(LoggedPool, LogsASizeThatFollowsTheOther) {
  std::ostringstream narrow, widened;
  EXPECT_EQ(logged_pool({.max_size = 1}, narrow).prestart_all(), 1U);
  {
    logged_pool pool({.core_size = 1}, widened);
    pool.set_core_size(3);
    EXPECT_EQ(pool.prestart_all(), 3U);
  }
  passing(narrow), passing(widened);
}

// The order is not asked for: on real threads, the search's budget could run out by chance.
TEST(LoggedPool, KeepsEveryPromiseUnderEachPolicy) {
  for (unsigned seed = 0; seed < 40 && !HasFailure(); ++seed) {
    std::ostringstream lines;
    {
      logged_pool pool({.core_size = 1 + seed % 2,
                        .queue_capacity = seed % 4,
                        .on_reject = reject_policy(seed % 5)},
                       lines);
      const auto client = [&](unsigned which) {
        std::mt19937 random(seed * 3 + which);
        for (int i = 0; i < 50; ++i) try {
            const auto kind = random() % 4;
            if (kind == 0) pool.execute([] {});
            if (kind == 1) pool.remove(pool.execute([] {}).id);
            if (kind == 2) pool.submit([] {}).cancel();
            if (kind == 3) pool.try_execute([] {});
            if (which == 0 && i == 40 && seed % 3 == 0) pool.shutdown_now();
          } catch (const rejected&) {  // NOLINT(bugprone-empty-catch): it is in the log.
          }
      };
      const std::jthread one(client, 0), two(client, 1), three(client, 2);
    }
    EXPECT_GE(count_of(passing(lines, /*strict=*/false), kind::call), 150);
  }
}

}  // namespace
}  // namespace tidypool::history
