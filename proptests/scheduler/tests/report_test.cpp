// Whatever goes wrong in a schedule becomes a report.

#include <semaphore.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <condition_variable>
#include <csignal>
#include <mutex>
#include <sstream>
#include <thread>

#include "proptests/scheduler/runtime/shared_memory.hpp"
#include "proptests/scheduler/strategies/token.hpp"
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
  const auto body = [](std::string_view) {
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
  const result found = search({.body = body, .shows_places = false}, {});
  EXPECT_THAT(found.broken(), ElementsAre("solvent", "honest"));
  EXPECT_EQ(found.findings.at(0).attachment, "the books");
  EXPECT_EQ(as_text(found, {"bank --replay "}), golden("calls"));
}

TEST(Report, NamesAnExceptionFromAnyThread) {
  EXPECT_THAT(expect_failure("exception", [] { throw std::out_of_range("too far"); }).what,
              HasSubstr("uncaught std::out_of_range: too far"));
  EXPECT_THAT(expect_failure("exception", [] { std::thread([] { throw 1; }).join(); }).what,
              HasSubstr("uncaught int"));
}

TEST(Report, DoesNotLoseAFailedExpectationOfTheBody) {
  const finding found = expect_failure("assertion", [] { EXPECT_EQ(6 * 7, 41); });
  EXPECT_EQ(found.assertion.value().line, __LINE__ - 1);
  EXPECT_THAT(found.what, HasSubstr("6 * 7"));
}

TEST(Report, NamesEachWayOfDying) {
  EXPECT_THAT(expect_failure("crash", [] { std::thread(std::abort).join(); }).what,
              HasSubstr("thread B dies of SIGABRT"));
  EXPECT_THAT(expect_failure("crash", [] { std::raise(SIGKILL); }).what, HasSubstr("SIGKILL"));
  EXPECT_THAT(expect_failure("crash", [] { std::exit(0); }).what, HasSubstr("exit(0)"));
  EXPECT_THAT(expect_failure("crash", [] { syscall(SYS_exit_group, 0); }).what,
              HasSubstr("status 0"));
  EXPECT_THAT(expect_failure("crash", [] { const std::thread forgotten([] {}); }).what,
              HasSubstr("without a join"));
}

void expect_within_the_page(const std::string& report, int most_lines) {
  std::istringstream lines(report.substr(0, report.rfind("  replay: ")));
  int count = 0;
  for (std::string line; std::getline(lines, line); ++count) EXPECT_LE(line.size(), 100) << report;
  EXPECT_LE(count, most_lines) << report;
}

unsigned line_at_fault(const finding& found) {
  return found.trace.stack_of(found.trace.ending.at(0).deed).at(0).line;
}

TEST(Report, GivesTheLineOfAnExceptionAndOfACrash) {
  const auto throws = [] { std::thread([] { throw std::out_of_range("too far"); }).join(); };
  EXPECT_EQ(line_at_fault(expect_failure("exception", throws)), __LINE__ - 1);
  if (sanitizer::present()) return;  // Signals are left to it.
  const auto traps = [] { __builtin_trap(); };
  EXPECT_EQ(line_at_fault(expect_failure("crash", traps)), __LINE__ - 1);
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
  EXPECT_THAT(steps_of(expect_failure("assertion", waits_by(once)), step_kind::cause),
              Contains(HasSubstr("wakes spuriously")));
  EXPECT_THAT(steps_of(expect_failure("assertion", waits_by(briefly)), step_kind::cause),
              Contains(HasSubstr("times out early")));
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
  const std::string report = text_of(expect_failure("deadlock", body));
  const std::size_t cause = report.find("-- preempted");
  ASSERT_NE(cause, std::string::npos) << report;
  EXPECT_THAT(report, HasSubstr("more steps)"));
  const std::size_t start = report.rfind('\n', report.rfind('\n', cause) - 1);
  const std::size_t end = report.find('\n', report.find('\n', cause) + 1);
  EXPECT_THAT(report.substr(start, end - start), testing::Not(HasSubstr("more steps)")));
}

void stay_busy() {
  for (int count = 0; count < 200; ++count) use_own_mutex();
}

TEST(Report, NeverFoldsANotificationInsideACall) {
  const finding found = expect_failure("deadlock", [] {
    std::mutex mutex;
    std::condition_variable wake;
    const auto wait = [&] {
      std::unique_lock held(mutex);
      wake.wait(held);
    };
    const std::jthread first(wait), second(wait);
    wait_until_quiet();
    stay_busy();
    note_call("wake_up()");
    wake.notify_one();
    note_return();
    stay_busy();
  });
  EXPECT_THAT(text_of(found), HasSubstr("notifies wake"));
  EXPECT_THAT(text_of(found), HasSubstr("which wakes thread B"));
}

TEST(Report, NeverFoldsATimeoutAndItsPageUnfoldsTheRest) {
  const finding found = expect_failure("assertion", [] {
    std::timed_mutex taken;
    std::thread([&] { taken.lock(); }).join();
    stay_busy();
    note_call("acquire()");
    const bool has_it = taken.try_lock_for(1s);
    note_return();
    stay_busy();
    require(has_it);
  });
  EXPECT_THAT(text_of(found), HasSubstr("times out on "));
  const std::string page = as_page(result{{found}}, {"again "});
  std::size_t rows = 0;
  for (std::size_t at = 0; (at = page.find("<tr", at + 1)) != std::string::npos;) ++rows;
  EXPECT_GT(rows, found.trace.steps.size());
  EXPECT_THAT(page, HasSubstr("checkbox"));
}

[[gnu::noinline]] void post_to_first() {
  sem_t first;
  sem_init(&first, 0, 0);
  sem_post(&first);
}

[[gnu::noinline]] void post_to_second() {
  sem_t second;
  sem_init(&second, 0, 0);
  sem_post(&second);
}

TEST(Report, DoesNotCallALocalByTheNameOfAnEarlierOneInItsPlace) {
  const finding found = expect_failure("assertion", [] {
    post_to_first();
    post_to_second();
    require(false);
  });
  EXPECT_THAT(steps_of(found, step_kind::notification),
              ElementsAre("thread A releases first", "thread A releases second"));
}

TEST(Report, OfFortyThreadsGroupsThoseThatAreStuckAlike) {
  const auto body = [] {
    static std::mutex gate;
    gate.lock();
    on_threads(40, [](unsigned number) {
      if (number != 0) gate.lock();
    });
  };
  const std::string report = text_of(expect_failure("deadlock", body));
  EXPECT_THAT(report, HasSubstr("and 37 others: each waits for gate, held by thread A"));
  expect_within_the_page(report, 70);
}

TEST(Report, HasTheOutputOfTheFailingScheduleAndNoneIsPrinted) {
  testing::internal::CaptureStdout();
  const finding found = expect_failure("deadlock", [] {
    std::puts("a line of the log");
    lock_in_both_orders();
  });
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "");
  EXPECT_EQ(found.output, "a line of the log\n");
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
  const result all = search_of(body, {.schedules = 160, .keep_going = true});
  EXPECT_THAT(all.broken(), testing::UnorderedElementsAre("assertion", "crash", "deadlock"));
  EXPECT_EQ(all.schedules, 160);
  std::vector<std::string> replayed;
  replayed.reserve(all.findings.size());
  for (const finding& one : all.findings) {
    replayed.push_back(check::explore(body, {.replay = one.token}).broken.at(0));
  }
  EXPECT_THAT(replayed,
              testing::UnorderedElementsAre("assertion", "assertion", "crash", "deadlock"));
  EXPECT_EQ(as_report(search_of(body, {.schedules = 160, .jobs = 2, .keep_going = true})).text,
            as_report(all).text);
}

TEST(Report, KeepsTheBodysTextHarmlessAndWithinThePage) {
  const finding found = expect_failure("assertion", [] {
    std::mutex mutex;
    for (int step = 0; step < 2000; ++step) holding(mutex, [] { note("again"); });
    require(false, "\x1b[2J" + std::string(300, 'x'));
  });
  EXPECT_THAT(text_of(found), HasSubstr("\\x1b[2J"));
  expect_within_the_page(text_of(found), 200);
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

/// Three threads pass a turn round, and spin until it comes. Then two of them lose an update.
void spin_and_then_race() {
  std::mutex mutex;
  unsigned turn = 0, sum = 0;
  on_threads(3, [&](unsigned self) {
    for (unsigned round = 0; round < 60; ++round) {
      while (holding(mutex, [&] { return turn % 3 != self; })) std::this_thread::yield();
      holding(mutex, [&] { ++turn; });
    }
    const unsigned seen = holding(mutex, [&] { return sum; });
    holding(mutex, [&] { sum = seen + 1; });
  });
  require(sum == 3);
}

TEST(Report, IsShrunkThoughItsThreadsSpin) {
  for (std::uint64_t seed = 1; seed <= 2; ++seed) {
    const finding found = expect_failure("assertion", spin_and_then_race,
                                         {.seed = seed, .strategy = check::strategy::random});
    EXPECT_GT(found.origin.choices_found, 200);
    EXPECT_LE(found.origin.choices_left, 6);
  }
}

void expect_undecided(const program& body, const check::settings& settings, reason why,
                      const char* naming = "") {
  const result found = search_of(body, settings);
  ASSERT_EQ(found.why(), why) << found;
  EXPECT_THAT(found.findings[0].what, HasSubstr(naming));
}

TEST(Undecided, IsABodyOfWhichNoScheduleEnds) {
  const auto body = [] {
    for (;;) std::this_thread::yield();
  };
  expect_undecided(body, {.step_limit = 1000}, reason::step_limit, "1,000 steps");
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
  expect_undecided(body, {.patience = 200ms}, reason::outside, "in read");
}

TEST(Undecided, IsASpinWithNoSchedulingPoint) {
  const auto body = [] {
    static volatile bool never = false;
    while (!never) {
    }
  };
  expect_undecided(body, {.patience = 200ms, .inline_atomics = false}, reason::out_of_sight);
}

TEST(Undecided, IsAnExhaustiveSearchThatDidNotFinish) {
  const auto body = [] { on_threads(4, [](unsigned) {}); };
  expect_undecided(body, {.schedules = 3, .strategy = check::strategy::exhaustive}, reason::budget);
  expect_undecided(body, {.schedules = 0}, reason::budget);
}

TEST(Undecided, IsAnExhaustiveSearchOfABodyThatChanges) {
  const auto runs = make_shared_memory<int>();
  const auto body = [&] {
    for (int step = ++*runs; step > 0; --step) schedule_point();
    on_threads(3, [](unsigned) {});
  };
  expect_undecided(body, {.strategy = check::strategy::exhaustive}, reason::not_deterministic);
}

TEST(Undecided, IsAReplayOfOtherCodeOrOfNoToken) {
  const std::string token = check::explore(lock_in_both_orders).token;
  expect_undecided([] { std::jthread([] {}); }, {.replay = token}, reason::diverged);
  expect_undecided(lock_in_both_orders, {.replay = "1:rubbish"}, reason::bad_setting);
}

TEST(Advice, NamesWhatItsReaderCanType) {
  int ends[2];
  ASSERT_EQ(pipe(ends), 0);
  char byte = 0;
  const result found =
      search_of([&] { require(read(ends[0], &byte, 1) == 1); }, {.patience = 200ms});
  EXPECT_THAT(as_report(found).text, HasSubstr("settings.patience"));
  EXPECT_THAT(as_text(found, {"tidypool run --replay "}),
              testing::AllOf(HasSubstr("--patience"), testing::Not(HasSubstr("settings."))));
}

TEST(Require, ThrowsOutsideASchedule) {
  EXPECT_NO_THROW(require(true));
  EXPECT_THROW(require(false), std::logic_error);
}

}  // namespace
}  // namespace tidypool::scheduler
