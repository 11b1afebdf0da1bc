#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "proptests/command/tests/run_command.hpp"

namespace tidypool::command {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;
using words = std::vector<std::string>;

std::string built(const std::string& name) {
  return std::filesystem::path(TIDYPOOL_COMMAND).replace_filename(name);
}

run_result run_under(words options, const std::string& program, const std::string& argument) {
  options.insert(options.begin(), "run");
  options.insert(options.end(), {"--", built(program), argument});
  return run_tidypool(options, "input that the program must not get");
}

std::string passing_report(const std::string& program, const std::string& argument) {
  const run_result ran = run_under({"--schedules", "40"}, program, argument);
  EXPECT_EQ(ran.exit_code, 0) << ran.out << ran.err;
  return ran.out;
}

/// It fails in that way, and again by the command on its last line.
std::string failing_report(const std::string& broken, const std::string& program,
                           const std::string& argument) {
  const run_result found = run_under({}, program, argument);
  EXPECT_EQ(found.exit_code, 1) << found.out << found.err;
  EXPECT_THAT(found.out, HasSubstr("FAIL " + broken + ':'));
  const std::string last_line = found.out.substr(found.out.rfind("replay: ") + 8);
  const run_result again = run_program({"sh", "-c", "PATH=\"$0:$PATH\"; " + last_line, built("")});
  EXPECT_EQ(again.exit_code, 1) << again.out << again.err;
  EXPECT_THAT(again.out, HasSubstr("FAIL " + broken + ':'));
  EXPECT_THAT(again.out, HasSubstr("(replayed)"));
  return found.out;
}

TEST(Run, PassesASoundProgramInSilenceAndSaysWhatItCouldNotSee) {
  const std::string report = passing_report("ordinary", "sound");
  EXPECT_THAT(report, HasSubstr("40 schedules"));
  EXPECT_THAT(report, HasSubstr("Plain memory was not seen"));
  EXPECT_THAT(report, Not(HasSubstr("child process")));
  EXPECT_THAT(report, Not(HasSubstr("all is well")));
}

TEST(Run, FindsARaceInACProgramAndShowsThatSchedulesOutputAlone) {
  const std::string report = failing_report("exit_status", "ordinary", "check_then_act");
  EXPECT_THAT(report, ContainsRegex("locks mutex +ordinary.c:21"));
  EXPECT_THAT(report, HasSubstr("the total is 2"));
  EXPECT_THAT(report, Not(HasSubstr("the total is 1")));
}

TEST(Run, FindsARaceInAGoogleTestProgramAndHeadsItWithTheAssertion) {
  const std::string report =
      failing_report("exit_status", "account_test", "--gtest_filter=Account.*");
  EXPECT_THAT(report, ContainsRegex("^FAIL exit_status: account_test.cpp:[0-9]+: Expected"));
  EXPECT_THAT(report, HasSubstr("[  FAILED  ] Account.Planted"));
}

TEST(Run, FollowsATokenOfRelease4a635ea) {
  EXPECT_EQ(run_under({"--replay", "2:fvtg100108g1jns9"}, "ordinary", "check_then_act").exit_code,
            1);
}

TEST(Run, CoversConstructorsExitHandlersAndThreadsThatOutliveMain) {
  failing_report("crash", "ordinary", "outside_main");
  failing_report("exit_status", "ordinary", "main_ends_first");
  failing_report("crash", "ordinary", "outlives_a_static");
}

TEST(Run, LetsALibrarysThreadRunBeforeMain) {
  failing_report("exit_status", "ordinary_library", "races_a_library");
  passing_report("ordinary_library", "joins_a_library");
}

TEST(Run, PassesDeathTestsOfBothStyles) {
  for (const std::string style : {"fast", "threadsafe"}) {
    const run_result ran =
        run_tidypool({"run", "--schedules", "5", "--", built("account_test"),
                      "--gtest_filter=*Death*:*Sound", "--gtest_death_test_style=" + style});
    EXPECT_EQ(ran.exit_code, 0) << ran.out;
  }
}

TEST(Run, FailsAHangButNotAThreadThatIsThereAtExit) {
  failing_report("deadlock", "ordinary", "hang");
  passing_report("ordinary", "leaves_a_thread");
}

TEST(Run, SearchesASuiteThatForksEachTest) {
  if (!std::filesystem::exists(built("checked_suite"))) GTEST_SKIP() << "there is no Check";
  EXPECT_THAT(passing_report("checked_suite", ""), Not(HasSubstr("child process")));
  const std::string report = failing_report("exit_status", "checked_suite", "planted");
  EXPECT_THAT(report, ContainsRegex("locks mutex +checked_suite.c:12"));
}

TEST(Run, FollowsAWrapperScript) {
  EXPECT_THAT(passing_report("wrapper", "sound"), Not(HasSubstr("child process")));
  passing_report("wrapper", "leaves_a_thread");
  EXPECT_THAT(failing_report("exit_status", "wrapper", "check_then_act"),
              ContainsRegex("locks mutex +ordinary.c:21"));
  failing_report("deadlock", "wrapper", "hang");
}

TEST(Run, KeepsTimersInVirtualTimeAndLetsOnlyAShortSleepEndEarly) {
  passing_report("ordinary", "signal");
  passing_report("ordinary", "timer_thread");
  failing_report("exit_status", "ordinary", "short_sleep");
  passing_report("ordinary", "long_sleep");
}

TEST(Run, GivesNoInputAndHidesItselfFromChildProcesses) {
  passing_report("ordinary", "uses_the_world");
  passing_report("ordinary", "new_session");
  EXPECT_EQ(run_under({"--schedules", "3"}, "ordinary", "polls_a_child").exit_code, 0);
}

TEST(Run, NeverPassesWhatItCannotControl) {
  for (const auto& [program, argument, why] :
       {std::tuple{"ordinary_static", "sound", "statically"},
        {"ordinary_go", "sound", "Go program"},
        {"ordinary_tsan_gcc_static", "sound", "static sanitizer"},
        {"ordinary_library_tsan_gcc", "data_race", "link that library statically"},
        {"ordinary", "nothing", "no second thread"}}) {
    const run_result ran = run_under({}, program, argument);
    EXPECT_EQ(ran.exit_code, 3) << ran.out << ran.err;
    EXPECT_THAT(ran.out, HasSubstr(why));
  }
  EXPECT_EQ(run_under({"--schedules", "2", "--shard", "4/4"}, "ordinary", "sound").exit_code, 3);
  EXPECT_EQ(run_under({}, "no_such_program", "").exit_code, 2);
  EXPECT_EQ(run_tidypool({"run"}).exit_code, 2);
}

TEST(Run, HasTheOptionsAndFieldsOfExplore) {
  const scratch_folder folder;
  const run_result found = run_under({"--json", "--jobs", "2", "--seed", "5", "--junit",
                                      folder.path("run.xml"), "--html", folder.path("run.html")},
                                     "ordinary", "check_then_act");
  EXPECT_THAT(found.out, ContainsRegex("\"token\": ?\"3:"));
  EXPECT_THAT(found.out, HasSubstr("of seed 5"));
  EXPECT_THAT(read_file(folder.path("run.xml")), HasSubstr("<failure"));
  EXPECT_THAT(read_file(folder.path("run.html")), HasSubstr("pthread_mutex_lock(&#38;mutex);"));
  EXPECT_THAT(run_under({"--strategy", "exhaustive"}, "ordinary", "sound").out,
              HasSubstr("PASS: exhausted"));
  EXPECT_THAT(run_under({"--preemptions", "all"}, "ordinary", "sound").out,
              HasSubstr("PASS: exhausted with no bound"));
}

TEST(Run, LetsAFlagWinOverAVariable) {
  const auto run_with = [](words options) {
    options.insert(options.begin(), {"env", "TIDYPOOL_SEED=7", "TIDYPOOL_SCHEDULES=9",
                                     TIDYPOOL_COMMAND, "run", "--json"});
    options.insert(options.end(), {"--", built("ordinary"), "sound"});
    const jsonl::value told = run_program(options).json();
    return std::pair(told["seed"].integer(), told["schedules"].integer());
  };
  EXPECT_THAT(run_with({}), testing::Pair(7, 9));
  EXPECT_THAT(run_with({"--seed", "1"}), testing::Pair(1, 9));
  EXPECT_THAT(run_with({"--schedules=4"}), testing::Pair(7, 4));
}

TEST(Run, WorksUnderAddressSanitizer) {
  passing_report("ordinary_asan_gcc", "sound");
  failing_report("exit_status", "ordinary_asan_gcc", "check_then_act");
}

TEST(Run, HearsOfAReportWhateverTheSanitizersOptions) {
  EXPECT_THAT(failing_report("crash", "ordinary_ubsan_gcc", "overflow"), HasSubstr("overflow"));
  passing_report("ordinary_ubsan_gcc", "sound");
  passing_report("ordinary_lsan_gcc", "sound");
  const run_result quiet = run_program({"env", "TSAN_OPTIONS=print_summary=0", TIDYPOOL_COMMAND,
                                        "run", "--", built("ordinary_tsan_gcc"), "data_race"});
  EXPECT_THAT(quiet.out, HasSubstr("FAIL crash"));
}

TEST(Run, HearsASanitizerWhoseSummaryGoesElsewhere) {
  failing_report("crash", "ordinary_own_summary", "data_race");
  failing_report("crash", "ordinary_own_empty_summary", "data_race");
  failing_report("exit_status", "ordinary_ubsan_gcc_static", "overflow");
}

TEST(Run, NeverCallsTheProgramsOwnMalloc) { passing_report("ordinary_own_malloc", ""); }

TEST(Run, WorksUnderClangsStaticSanitizersOrSaysWhyNot) {
  if (!std::filesystem::exists(built("ordinary_ubsan_clang"))) GTEST_SKIP() << "there is no clang";
  passing_report("ordinary_ubsan_clang", "sound");
  failing_report("crash", "ordinary_ubsan_clang", "overflow");
  passing_report("singleton_tsan_clang", "");
  const run_result early = run_under({}, "ordinary_library_tsan_clang", "joins_a_library");
  EXPECT_EQ(early.exit_code, 3);
  EXPECT_THAT(early.out, HasSubstr("link that library statically"));
}

class RunUnderThreadSanitizer : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists(built(program()))) GTEST_SKIP() << "there is no clang";
  }
  static std::string program() { return "ordinary_tsan_" + GetParam(); }
};

TEST_P(RunUnderThreadSanitizer, FindsADataRaceThatFewSchedulesHave) {
  passing_report(program(), "sound");
  EXPECT_THAT(failing_report("crash", program(), "data_race"), HasSubstr("data race"));
}

TEST_P(RunUnderThreadSanitizer, SwitchesBetweenAtomics) {
  failing_report("exit_status", program(), "atomics");
}

INSTANTIATE_TEST_SUITE_P(By, RunUnderThreadSanitizer,
                         testing::Values("gcc", "clang", "clang_shared"),
                         [](const auto& one) { return one.param; });

}  // namespace
}  // namespace tidypool::command
