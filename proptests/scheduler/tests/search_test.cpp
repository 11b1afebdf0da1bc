// Seeds, tokens, switches, jobs and shards.

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "proptests/scheduler/strategies/token.hpp"
#include "proptests/scheduler/tests/expect.hpp"
#include "proptests/scheduler/tests/observations.hpp"

namespace tidypool::scheduler {
namespace {

/// The order in which three threads got through a lock and a timed wait, as digits.
std::uint64_t order_of_arrival() {
  std::mutex mutex;
  std::condition_variable changed;
  std::uint64_t order = 0;
  const auto arrive = [&](unsigned name) {
    std::unique_lock held(mutex);
    order = order * 10 + name;
    changed.notify_one();
    const bool expired = changed.wait_for(held, 1s) == std::cv_status::timeout;
    order = order * 10 + name + (expired ? 3 : 0);
  };
  on_threads(3, [&](unsigned number) { arrive(number == 0 ? 3 : number); });
  return order;
}

void fails_in_one_order() { require(order_of_arrival() != 213216); }

std::vector<std::uint64_t> orders(const check::settings& settings) {
  return observe(order_of_arrival, settings).seen;
}

TEST(Seed, FixesTheSchedulesOnEitherSwitch) {
  for (const auto strategy : {check::strategy::mixed, check::strategy::exhaustive}) {
    check::settings settings{.schedules = 60, .strategy = strategy};
    const auto on_fibers = orders(settings);
    settings.thread_switch = check::thread_switch::baton;
    EXPECT_EQ(on_fibers.size(), 60);
    EXPECT_EQ(on_fibers, orders(settings));
  }
  EXPECT_NE(orders({.seed = 1, .schedules = 60}), orders({.seed = 2, .schedules = 60}));
}

TEST(Strategy, EachFindsARareOrder) {
  for (const auto strategy : {check::strategy::mixed, check::strategy::random, check::strategy::pct,
                              check::strategy::exhaustive}) {
    expect_failure("assertion", fails_in_one_order, {.strategy = strategy});
  }
}

TEST(Shards, AndJobsTogetherRunTheSchedulesOfOneSearch) {
  std::vector<std::uint64_t> parts;
  for (unsigned index = 1; index <= 3; ++index) {
    const auto part = orders({.schedules = 203, .jobs = index, .shard = {index, 3}});
    EXPECT_GT(part.size(), 50);
    parts.insert(parts.end(), part.begin(), part.end());
  }
  EXPECT_THAT(parts, testing::UnorderedElementsAreArray(orders({.schedules = 203})));
  EXPECT_THROW(orders({.shard = {4, 3}}), std::invalid_argument);
}

TEST(Jobs, ReportTheFailureThatOneJobWould) {
  const check::report alone = check::explore(fails_in_one_order);
  const check::report together = check::explore(fails_in_one_order, {.jobs = 3});
  EXPECT_EQ(together.text, alone.text);
  EXPECT_EQ(together.schedules, alone.schedules);
}

TEST(Token, ReplaysTheSameFailureAHundredTimesOfAHundred) {
  const std::string token = check::explore(fails_in_one_order).token;
  const check::report first = check::explore(fails_in_one_order, {.replay = token});
  EXPECT_THAT(first.broken, ElementsAre("assertion"));
  for (int run = 1; run < 100; ++run) {
    ASSERT_EQ(check::explore(fails_in_one_order, {.replay = token}).text, first.text);
  }
}

TEST(Token, PassesOnceTheSameStepsNoLongerFail) {
  const std::string token = check::explore(fails_in_one_order).token;
  EXPECT_TRUE(check::explore(order_of_arrival, {.replay = token}).passed());
}

TEST(Token, HoldsItsProgramSoThatAGeneratorMayChange) {
  const std::string wanted("\0\xff 1007", 7);
  const auto body = [&](std::string_view program) { require(program != wanted); };
  const auto generate = [&](auto number) { return wanted.substr(0, 3) + std::to_string(number); };
  const result found = search(
      {.body = body, .generate = generate, .first_number = 1000, .schedules_per_program = 10}, {});
  EXPECT_EQ(found.schedules, 71);
  const result again = search({.body = body}, {.replay = found.token()});
  EXPECT_EQ(again.findings.at(0).program, wanted);
}

TEST(Token, SurvivesPastingButNotDamage) {
  const token whole{.program = "abc",
                    .choices = {{topic::thread, move::expire, 2, 0, {1, 70'000, 0, {}}},
                                {topic::number, move::run, 9'999, ~0ULL, {0, 0, 3, {}}}},
                    .modes = 3,
                    .epochs = epochs{1, 2, 3, 4, 5, ~0U},
                    .steps = 12,
                    .fingerprint = 0xffff};
  const std::string text = to_string(whole);
  std::string pasted = " " + text + "\r\n";
  std::ranges::transform(pasted, pasted.begin(), toupper);
  EXPECT_EQ(to_string(parse_token(pasted).value()), text);
  EXPECT_EQ(parse_token(text)->choices, whole.choices);
  for (std::size_t place = 0; place < text.size(); ++place) {
    std::string mistyped = text;
    mistyped[place] = text[place] == '2' ? '3' : '2';
    EXPECT_FALSE(is_token(mistyped)) << mistyped;
    EXPECT_FALSE(is_token(text.substr(0, place)));
  }
}

// Release 836cdb1 made the tokens of version 1, and 4a635ea those of version 2.
TEST(Token, OfAnEarlierVersionGivesItsFailureAndANewToken) {
  const program chooses = [] { require(check::choose(1000) != 617 || check::choose(3) != 2); };
  for (const auto& [old, body] :
       {std::pair<const char*, program>{"1:s1ngw500028yjsa", fails_in_one_order},
        {"2:s1ppwc00004g2zwn2", fails_in_one_order},
        {"2:000000114sp201242tzhb", chooses}}) {
    const result again = search_of(body, {.replay = old});
    EXPECT_THAT(again.broken(), ElementsAre("assertion")) << again;
    EXPECT_EQ(again.remarks.size(), 1);
    const result renewed = search_of(body, {.replay = again.token()});
    EXPECT_THAT(renewed.broken(), ElementsAre("assertion")) << renewed;
    EXPECT_EQ(renewed.schedules, 1);
    EXPECT_TRUE(renewed.remarks.empty());
  }
}

TEST(Token, OfAnEarlierVersionThatCannotBeFollowedStartsASearch) {
  const auto body = [] {
    std::mutex left, right;
    use_own_mutex();
    const std::jthread other([&] { const std::lock_guard first(right), second(left); });
    const std::lock_guard first(left), second(right);
  };
  for (const char* old : {"1:4xsv300024qyh9", "2:s1ppwc00004g2zwn2"}) {
    const result again = search_of(body, {.replay = old});
    ASSERT_THAT(again.broken(), ElementsAre("deadlock"));
    EXPECT_GT(again.findings[0].origin.schedule, 0);
    EXPECT_THAT(again.remarks, ElementsAre(HasSubstr("a search started from it")));
  }
}

TEST(Token, OfAnEarlierVersionThatRecordedAFalseAlarmPasses) {
  const auto body = [] {
    static int runs = 0;
    require(++runs == 1);
  };
  const result again = search_of(body, {.schedules = 20, .replay = "1:0001zhsa"});
  EXPECT_TRUE(again.passed()) << again;
  EXPECT_EQ(again.schedules, 20);
}

TEST(Token, ThatNamesItsProgramByANumberFindsItThoughTheGeneratorHasChanged) {
  const auto generate = [](std::uint64_t number) { return std::to_string(number); };
  const job work{.body = [](std::string_view program) { require(program != "5"); },
                 .generate = generate,
                 .complete = [&](std::uint64_t number, auto) { return generate(number); }};
  EXPECT_THAT(search(work, {.schedules = 20, .replay = "1:0001zhsa"}).broken(),
              ElementsAre("assertion"));
}

TEST(Quiet, IsAnnouncedBeforeTimePassesAndAtADeadlock) {
  const auto body = [] {
    std::chrono::nanoseconds jump{};
    on_quiet([&](bool deadlock) {
      if (deadlock) fail({"stuck"}, jump == 3s ? "after a sleep" : "too soon");
      jump = time_to_pass();
    });
    std::this_thread::sleep_for(3s);
    wait_until(&jump, [] { return false; }, "a miracle");
  };
  const finding found = expect_failure("stuck", body);
  EXPECT_EQ(found.what, "after a sleep");
  EXPECT_THAT(threads_that(stance::waits, found), ElementsAre("thread A waits for a miracle"));
}

}  // namespace
}  // namespace tidypool::scheduler
