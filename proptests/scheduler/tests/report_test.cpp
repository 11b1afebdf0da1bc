// Whatever goes wrong in a schedule becomes a report.

#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <condition_variable>
#include <csignal>
#include <mutex>
#include <sstream>
#include <thread>

#include "proptests/scheduler/runtime/shared_memory.hpp"
#include "proptests/scheduler/search/token.hpp"
#include "proptests/scheduler/tests/expect.hpp"
#include "proptests/scheduler/tests/shell.hpp"

namespace tidypool::scheduler {
namespace {

void lock_in_both_orders() {
  std::mutex left, right;
  const std::jthread other([&] { const std::lock_guard first(right), second(left); });
  const std::lock_guard first(left), second(right);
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
  const result found =
      search({.body = body, .replay_command = "bank --replay", .shows_places = false}, {});
  EXPECT_THAT(found.report.broken, ElementsAre("solvent", "honest"));
  EXPECT_EQ(found.attachment, "the books");
  EXPECT_EQ(found.report.text, golden("calls"));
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

void expect_within_the_page(const std::string& report, int most_lines) {
  std::istringstream lines(report.substr(0, report.rfind("  replay: ")));
  int count = 0;
  for (std::string line; std::getline(lines, line); ++count) EXPECT_LE(line.size(), 100) << report;
  EXPECT_LE(count, most_lines) << report;
}

std::string on_line(int line) { return " report_test.cpp:" + std::to_string(line) + '\n'; }

TEST(Report, GivesTheLineOfAnExceptionAndOfACrash) {
  const auto throws = [] { std::thread([] { throw std::out_of_range("too far"); }).join(); };
  EXPECT_THAT(expect_failure("exception", throws).text, HasSubstr(on_line(__LINE__ - 1)));
  if (sanitizer::present()) return;  // Signals are left to it.
  const auto traps = [] { __builtin_trap(); };
  EXPECT_THAT(expect_failure("crash", traps).text, HasSubstr(on_line(__LINE__ - 1)));
}

TEST(Report, MarksAnEarlyTimeoutAndASpuriousWakeUp) {
  const auto waits_by = [](auto wait) {
    return [=] {
      std::mutex mutex;
      std::condition_variable wake;
      bool ready = false;
      const std::jthread setter([&] { holding(mutex, [&] { ready = true, wake.notify_one(); }); });
      std::unique_lock held(mutex);
      if (!ready) wait(wake, held, ready);
      require(ready);
    };
  };
  const auto once = [](auto& wake, auto& held, bool&) { wake.wait(held); };
  const auto briefly = [](auto& wake, auto& held, bool& ready) {
    wake.wait_for(held, 1s, [&] { return ready; });
  };
  EXPECT_THAT(expect_failure("assertion", waits_by(once)).text, HasSubstr("-- wakes spuriously"));
  EXPECT_THAT(expect_failure("assertion", waits_by(briefly)).text, HasSubstr("-- times out early"));
}

TEST(Report, FoldsWhatIsFarFromThePreemptionAndNothingNextToIt) {
  const auto body = [] {
    const auto busy = [] {
      for (int count = 0; count < 20; ++count) use_own_mutex();
    };
    std::mutex left, right;
    const std::jthread other([&] {
      right.lock();
      left.lock();
      left.unlock(), right.unlock();
    });
    busy();
    left.lock();
    busy();
    right.lock();
    left.unlock(), right.unlock();
  };
  const std::string report = expect_failure("deadlock", body).text;
  const std::size_t cause = report.find("-- preempted");
  ASSERT_NE(cause, std::string::npos) << report;
  EXPECT_THAT(report, HasSubstr("more steps)"));
  const std::size_t start = report.rfind('\n', report.rfind('\n', cause) - 1);
  const std::size_t end = report.find('\n', report.find('\n', cause) + 1);
  EXPECT_THAT(report.substr(start, end - start), testing::Not(HasSubstr("more steps)")));
}

TEST(Report, OfFortyThreadsGroupsThoseThatAreStuckAlike) {
  const auto body = [] {
    static std::mutex gate;
    gate.lock();
    on_threads(40, [](unsigned number) {
      if (number != 0) gate.lock();
    });
  };
  const std::string report = expect_failure("deadlock", body).text;
  EXPECT_THAT(report, HasSubstr("and 37 others: each waits for gate, held by thread A"));
  expect_within_the_page(report, 70);
}

TEST(Report, HasTheOutputOfTheFailingScheduleAndNoneIsPrinted) {
  testing::internal::CaptureStdout();
  const check::report found = check::explore([] {
    std::puts("a line of the log");
    lock_in_both_orders();
  });
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "");
  EXPECT_THAT(found.text, HasSubstr("output:\n  a line of the log\n\n"));
}

TEST(Page, HasALaneAThreadAndTheSourceAndKeepsTextAsText) {
  const std::string file = testing::TempDir() + "page" + std::to_string(getpid()) + ".html";
  const auto body = [] {
    std::thread([] { pthread_setname_np(pthread_self(), "<b>bold"); }).join();
    std::puts("</pre><script>");
    require(false, "<script>");
  };
  EXPECT_THAT(check::explore(body, {.html = file}).text, HasSubstr("page: "));
  const std::string page = contents_of(file);
  std::remove(file.c_str());
  EXPECT_THAT(page, HasSubstr("<th>thread A</th><th>&#60;b&#62;bold</th>"));
  EXPECT_THAT(page, HasSubstr("<code>require(false, &#34;&#60;script&#62;&#34;);</code>"));
  EXPECT_THAT(page, testing::Not(HasSubstr("<script")));
  EXPECT_THAT(check::explore(body, {.html = file + "/none"}).text, HasSubstr("was not written"));
}

TEST(KeepGoing, ReportsEachKindAndPlaceOnceWithItsToken) {
  const auto body = [] {
    const std::size_t which = check::choose(6);
    require(which != 1 && which != 2, "same words");
    require(which != 3, "same words");
    if (which == 4) std::thread(std::abort).join();
    if (which == 5) lock_in_both_orders();
  };
  const check::report all = check::explore(body, {.schedules = 160, .keep_going = true});
  EXPECT_THAT(all.broken, testing::UnorderedElementsAre("assertion", "crash", "deadlock"));
  EXPECT_EQ(all.schedules, 160);
  std::vector<std::string> replayed;
  for (std::size_t at = 0; (at = all.text.find("REPLAY=", at)) != std::string::npos;) {
    at += 7;
    const std::string token = all.text.substr(at, all.text.find(' ', at) - at);
    EXPECT_TRUE(!replayed.empty() || token == all.token);
    replayed.push_back(check::explore(body, {.replay = token}).broken.at(0));
  }
  EXPECT_THAT(replayed,
              testing::UnorderedElementsAre("assertion", "assertion", "crash", "deadlock"));
  EXPECT_EQ(check::explore(body, {.schedules = 160, .jobs = 2, .keep_going = true}).text, all.text);
}

TEST(Report, KeepsTheBodysTextHarmlessAndWithinThePage) {
  const check::report found = expect_failure("assertion", [] {
    std::mutex mutex;
    for (int step = 0; step < 2000; ++step) holding(mutex, [] { note("again"); });
    require(false, "\x1b[2J" + std::string(300, 'x'));
  });
  EXPECT_THAT(found.text, HasSubstr("\\x1b[2J"));
  expect_within_the_page(found.text, 200);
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
  void (*const by_address)(bool, std::string_view) = require;
  EXPECT_THROW(by_address(false, {}), std::logic_error);
}

}  // namespace
}  // namespace tidypool::scheduler
