// How a search ends when its time is up, when a signal comes, and when its jobs collide.
#include <gmock/gmock.h>

#include <csignal>

#include "proptests/command/tests/run_command.hpp"

namespace tidypool::command {
namespace {

using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

const std::string timed_program = std::filesystem::path(TIDYPOOL_COMMAND).replace_filename("timed");

TEST(Time, EndsASampleThatHasNoOtherLimit) {
  const jsonl::value told =
      run_tidypool({"run", "--json", "--time", "2", "--", timed_program, "sound"}).json();
  EXPECT_EQ(told["verdict"].string(), "pass");
  EXPECT_GT(told["schedules"].integer(), 0);
  EXPECT_NE(told["schedules"].integer(), 10'000);
}

TEST(Time, LeavesTheOtherBudgetInForce) {
  const run_result ran =
      run_tidypool({"run", "--json", "--time=1000", "--schedules=7", "--", timed_program, "sound"});
  EXPECT_EQ(ran.json()["schedules"].integer(), 7);
}

TEST(Time, IsNoPassIfNoScheduleHasEnded) {
  const run_result ran = run_program({"env", "TIDYPOOL_TIME=0.2", TIDYPOOL_COMMAND, "run", "--json",
                                      "--patience=1000", "--", timed_program, "spins"});
  EXPECT_EQ(ran.exit_code, 3);
  EXPECT_EQ(ran.json()["reason"].string(), "budget");
}

TEST(Time, CoversEveryPartOfASearchOfPrograms) {
  EXPECT_EQ(run_tidypool({"explore", "--subject=textbook", "--time=2"}).exit_code, 0);
  const run_result cut = run_tidypool(
      {"explore", "--json", "--strategy=exhaustive", "--preemptions=9", "--time=0.001"});
  EXPECT_EQ(cut.json()["reason"].string(), "budget");
}

TEST(Time, HasGoneALittlePastItsDeadlineWhenASleeperWakes) {
  EXPECT_EQ(run_tidypool({"run", "--schedules=50", "--", timed_program, "wakes"}).exit_code, 0);
}

TEST(Time, IsANumberOfSeconds) {
  for (const std::string word : {"-1", "5s", "nan", "1,5"}) {
    EXPECT_THAT(run_tidypool({"explore", "--time=" + word}).err, HasSubstr("--time: expected"));
  }
}

TEST(Time, EndsASampleOfADriver) {
  for (const std::string search : {"conform", "stress"}) {
    const run_result ran = run_tidypool({search, "--time=0.5", "--", TIDYPOOL_COMMAND, "driver"});
    EXPECT_EQ(ran.exit_code, 0) << ran.out << ran.err;
  }
}

/// The signal comes once a file named `reached` is there.
run_result interrupted(const std::string& kill, const scratch_folder& folder,
                       std::vector<std::string> words) {
  words.insert(words.begin(), {"bash", "-c",
                               R"(set -m; cd "$0"; "$@" &
      until [ -e reached ]; do kill -0 $! || exit 9; sleep 0.02; done; )" +
                                   kill + "; wait $!",
                               folder.path(""), TIDYPOOL_COMMAND});
  return run_program(words);
}

/// The program makes that file in its 500th schedule.
run_result interrupted_run(const std::string& kill, const std::string& fault,
                           const scratch_folder& folder) {
  return interrupted(kill, folder,
                     {"run", "--json", "--keep-going", "--time=250", "--junit=run.xml",
                      "--html=run.html", "--", timed_program, fault, "counts"});
}

TEST(Interrupt, EndsTheSearchOfADriverAndDoesNotBlameIt) {
  const std::string driver = R"(tee >(head -n 9 >/dev/null; touch reached; cat >/dev/null) |
      "$0" driver)";
  for (const std::string search : {"conform", "stress"}) {
    for (const std::string kill : {"kill -TERM $!", "kill -INT -- -$!"}) {
      const scratch_folder folder;
      const run_result ran = interrupted(
          kill, folder,
          {search, "--json", "--time=250", "--", "bash", "-c", driver, TIDYPOOL_COMMAND});
      EXPECT_EQ(ran.exit_code, 3) << ran.out;
      EXPECT_EQ(ran.json()["reason"].string(), "interrupted");
    }
  }
}

TEST(Interrupt, DoesNotWaitToLearnWhetherALongScheduleIsALivelock) {
  const scratch_folder folder;
  const run_result ran =
      interrupted("kill -TERM $!", folder,
                  {"run", "--json", "--patience=1000", "--", timed_program, "endless"});
  EXPECT_EQ(ran.exit_code, 3) << ran.out;
  EXPECT_EQ(ran.json()["reason"].string(), "step_limit");
}

TEST(Interrupt, GivesAnUndecidedReportWhoeverGetsTheSignal) {
  for (const std::string kill : {"kill -TERM $!", "kill -INT -- -$!"}) {
    const scratch_folder folder;
    const run_result ran = interrupted_run(kill, "sound", folder);
    EXPECT_EQ(ran.exit_code, 3) << ran.out;
    EXPECT_EQ(ran.json()["reason"].string(), "interrupted");
    EXPECT_GE(ran.json()["schedules"].integer(), 499);
    EXPECT_THAT(read_file(folder.path("run.xml")), HasSubstr("<error message=\"UNDECIDED"));
  }
}

TEST(Interrupt, KeepsWhatHasFailedInEveryFormat) {
  const scratch_folder folder;
  const run_result ran = interrupted_run("kill -TERM -- -$!", "racy", folder);
  EXPECT_EQ(ran.exit_code, 1) << ran.out;
  EXPECT_EQ(ran.json()["findings"].elements().size(), 1U);
  EXPECT_THAT(read_file(folder.path("run.xml")), HasSubstr("<failure"));
  EXPECT_THAT(read_file(folder.path("run.html")), HasSubstr("<title>FAIL"));
}

TEST(Interrupt, StillEndsAProgramThatCallsTheCheckerOnceItHasReported) {
  const scratch_folder folder;
  const run_result ran = run_program(
      {"sh", "-c", R"(cd "$0"; "$1" &
      until [ -e reached ]; do kill -0 $! || exit 9; sleep 0.02; done; kill $!; wait $!)",
       folder.path(""), std::filesystem::path(timed_program).replace_filename("explores")});
  EXPECT_EQ(ran.exit_code, 128 + SIGTERM);
  EXPECT_THAT(ran.err, HasSubstr("UNDECIDED: the search was interrupted"));
}

TEST(Failure, IsSaidToNeedNoPreemptionOnlyIfItNeedsNone) {
  const auto plain = HasSubstr("without any preemption");
  EXPECT_THAT(run_tidypool({"run", "--", timed_program, "broken"}).out, plain);
  EXPECT_THAT(run_tidypool({"run", "--", timed_program, "racy"}).out,
              testing::AllOf(StartsWith("FAIL"), Not(plain)));
}

TEST(Failure, ThatOnlyJobsCauseInEachOtherIsNoFailure) {
  const scratch_folder folder;
  const run_result ran =
      run_program({"env", "-C", folder.path(""), TIDYPOOL_COMMAND, "run", "--jobs=2",
                   "--schedules=16", "--", timed_program, "collides"});
  EXPECT_EQ(ran.exit_code, 0) << ran.out;
  EXPECT_THAT(ran.out, HasSubstr("not alone"));
}

}  // namespace
}  // namespace tidypool::command
