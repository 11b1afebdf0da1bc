// Whatever goes wrong in a schedule becomes a report.

#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <fstream>
#include <mutex>
#include <sstream>
#include <thread>

#include "proptests/scheduler/runtime/shared_memory.hpp"
#include "proptests/scheduler/search/token.hpp"
#include "proptests/scheduler/tests/expect.hpp"

namespace tidypool::scheduler {
namespace {

void lock_in_both_orders() {
  std::mutex left, right;
  const std::jthread other([&] { const std::lock_guard first(right), second(left); });
  const std::lock_guard first(left), second(right);
}

std::string golden(const std::string& name) {
  std::ostringstream text;
  text << std::ifstream(TIDYPOOL_SOURCE_DIR "/proptests/scheduler/tests/golden/" + name).rdbuf();
  return text.str();
}

TEST(Report, OfADeadlockSaysWhoWaitsForWhom) {
  EXPECT_EQ(expect_failure("deadlock", lock_in_both_orders).text, golden("deadlock.txt"));
}

TEST(Report, FoldsUndisturbedCallsAndKeepsWhatTheBodyAttached) {
  const auto body = [](const variant&) {
    std::mutex mutex;
    int balance = 1;
    const auto withdraw = [&] {
      note_call("withdraw()");
      const bool covered = holding(mutex, [&] { return balance > 0; });
      if (covered) holding(mutex, [&] { --balance; });
      note_return(covered ? "paid" : "refused");
    };
    std::thread other([&] {
      name_thread("rival");
      withdraw();
    });
    withdraw();
    other.join();
    if (balance < 0) fail({"solvent", "honest"}, "overdrawn", "the books");
  };
  const result found = search({.body = body, .replay_command = "bank --replay"}, {});
  EXPECT_THAT(found.report.broken, ElementsAre("solvent", "honest"));
  EXPECT_EQ(found.attachment, "the books");
  EXPECT_EQ(found.report.text, golden("calls.txt"));
}

TEST(Report, NamesAnExceptionFromAnyThread) {
  EXPECT_THAT(expect_failure("exception", [] { throw std::out_of_range("too far"); }).text,
              HasSubstr("uncaught std::out_of_range: too far"));
  EXPECT_THAT(expect_failure("exception", [] { std::thread([] { throw 1; }).join(); }).text,
              HasSubstr("uncaught int"));
}

TEST(Report, DoesNotLoseAFailedExpectationOfTheBody) {
  expect_failure("assertion",
                 [] { ADD_FAILURE() << "planted, and seen in a child process alone"; });
}

TEST(Report, NamesEachWayOfDying) {
  EXPECT_THAT(expect_failure("crash", [] { std::thread(std::abort).join(); }).text,
              HasSubstr("thread B dies of SIGABRT"));
  EXPECT_THAT(expect_failure("crash", [] { std::raise(SIGKILL); }).text, HasSubstr("SIGKILL"));
  EXPECT_THAT(expect_failure("crash", [] { std::exit(0); }).text, HasSubstr("exit(0)"));
  EXPECT_THAT(expect_failure("crash", [] { syscall(SYS_exit_group, 0); }).text,
              HasSubstr("status 0"));
  EXPECT_THAT(expect_failure("crash", [] { const std::thread forgotten([] {}); }).text,
              HasSubstr("without a join"));
}

TEST(Report, KeepsTheBodysTextHarmlessAndWithinThePage) {
  const check::report found = expect_failure("assertion", [] {
    std::mutex mutex;
    for (int step = 0; step < 2000; ++step) holding(mutex, [] { note("again"); });
    require(false, "\x1b[2J" + std::string(300, 'x'));
  });
  EXPECT_THAT(found.text, HasSubstr("\\x1b[2J"));
  std::istringstream lines(found.text);
  int count = 0;
  for (std::string line; std::getline(lines, line); ++count) EXPECT_LE(line.size(), 100);
  EXPECT_LT(count, 200);
}

TEST(Report, IsShrunkToTheChoicesThatMatter) {
  const auto noisy = [] {
    std::mutex mutex;
    on_threads(3, [&](unsigned) {
      for (int step = 0; step < 10; ++step) const std::lock_guard held(mutex);
    });
    lock_in_both_orders();
  };
  const check::settings whole{.strategy = check::strategy::random, .shrink = false};
  const std::string shrunk = expect_failure("deadlock", noisy, {.strategy = whole.strategy}).token;
  EXPECT_LE(parse_token(shrunk)->choices.size(), 2);
  EXPECT_GT(parse_token(expect_failure("deadlock", noisy, whole).token)->choices.size(), 4);
}

void expect_undecided(const program& body, const check::settings& settings, const char* reason) {
  const result found = search_of(body, settings);
  EXPECT_EQ(found.report.verdict, check::verdict::undecided) << found.report;
  EXPECT_THAT(found.message, HasSubstr(reason));
}

TEST(Undecided, IsABodyOfWhichNoScheduleEnds) {
  const auto body = [] {
    for (;;) std::this_thread::yield();
  };
  expect_undecided(body, {.step_limit = 1000}, "has not ended after 1,000 steps");
}

TEST(Undecided, HasAShortTokenHoweverLongTheSchedule) {
  const auto body = [] {
    on_threads(3, [](unsigned) {
      for (;;) use_own_mutex();
    });
  };
  EXPECT_LT(check::explore(body, {.step_limit = 20'000}).token.size(), 30);
}

TEST(Undecided, IsACallThatBlocksOutOfSight) {
  int ends[2];
  ASSERT_EQ(pipe(ends), 0);
  const auto body = [&] {
    char byte = 0;
    require(read(ends[0], &byte, 1) == 1);
  };
  expect_undecided(body, {.patience = 200ms}, "thread A is blocked in read");
  expect_undecided(pause, {.patience = 200ms}, "thread A is blocked in");
}

TEST(Undecided, IsASpinWithNoSchedulingPoint) {
  const auto body = [] {
    static volatile bool never = false;
    while (!never) {
    }
  };
  expect_undecided(body, {.patience = 200ms}, "tidypool_instrument");
}

TEST(Undecided, IsAnExhaustiveSearchThatDidNotFinish) {
  const auto body = [] { on_threads(4, [](unsigned) {}); };
  expect_undecided(body, {.schedules = 3, .strategy = check::strategy::exhaustive},
                   "budget ran out");
  expect_undecided(body, {.schedules = 0}, "no schedule");
}

TEST(Undecided, IsAnExhaustiveSearchOfABodyThatChanges) {
  const auto runs = make_shared_memory<int>();
  const auto body = [&] {
    for (int step = ++*runs; step > 0; --step) schedule_point();
    on_threads(3, [](unsigned) {});
  };
  expect_undecided(body, {.strategy = check::strategy::exhaustive}, "not deterministic");
}

TEST(Undecided, IsAReplayOfOtherCodeOrOfNoToken) {
  const std::string token = check::explore(lock_in_both_orders).token;
  expect_undecided([] { std::jthread([] {}); }, {.replay = token}, "diverged");
  expect_undecided(lock_in_both_orders, {.replay = "1:rubbish"}, "not a replay token");
}

TEST(Require, ThrowsOutsideASchedule) {
  EXPECT_NO_THROW(require(true));
  EXPECT_THROW(require(false), std::logic_error);
}

}  // namespace
}  // namespace tidypool::scheduler
