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
  EXPECT_THAT(report, HasSubstr("Rust and GLib"));
  EXPECT_THAT(report, Not(HasSubstr("all is well")));
}

TEST(Run, FindsARaceInACProgramAndShowsThatSchedulesOutputAlone) {
  const std::string report = failing_report("exit_status", "ordinary", "check_then_act");
  EXPECT_THAT(report, ContainsRegex("locks mutex +ordinary.c:16"));
  EXPECT_THAT(report, HasSubstr("the total is 2"));
  EXPECT_THAT(report, Not(HasSubstr("the total is 1")));
}

TEST(Run, FindsARaceInAGoogleTestProgram) {
  EXPECT_THAT(failing_report("exit_status", "account_test", "--gtest_filter=*"),
              HasSubstr("[  FAILED  ] Account.Planted"));
}

TEST(Run, CoversConstructorsExitHandlersAndThreadsThatOutliveMain) {
  failing_report("crash", "ordinary", "outside_main");
  failing_report("exit_status", "ordinary", "main_ends_first");
}

TEST(Run, FailsAHangButNotAThreadThatIsThereAtExit) {
  failing_report("deadlock", "ordinary", "hang");
  passing_report("ordinary", "leaves_a_thread");
}

TEST(Run, GivesNoInputAndLeavesChildProcessesAlone) {
  passing_report("ordinary", "uses_the_world");
}

TEST(Run, NeverPassesWhatItCannotControl) {
  for (const auto& [program, argument, why] : {std::tuple{"ordinary_static", "sound", "statically"},
                                               {"ordinary_go", "sound", "Go program"},
                                               {"ordinary", "nothing", "no second thread"}}) {
    const run_result ran = run_under({}, program, argument);
    EXPECT_EQ(ran.exit_code, 3) << ran.out << ran.err;
    EXPECT_THAT(ran.out, HasSubstr(why));
  }
  EXPECT_EQ(run_under({}, "no_such_program", "").exit_code, 2);
  EXPECT_EQ(run_tidypool({"run"}).exit_code, 2);
}

TEST(Run, HasTheOptionsAndFieldsOfExplore) {
  const scratch_folder folder;
  const run_result found = run_under({"--json", "--jobs", "2", "--seed", "5", "--junit",
                                      folder.path("run.xml"), "--html", folder.path("run.html")},
                                     "ordinary", "check_then_act");
  EXPECT_THAT(found.out, ContainsRegex("\"token\": ?\"2:"));
  EXPECT_THAT(found.out, HasSubstr("of seed 5"));
  EXPECT_THAT(read_file(folder.path("run.xml")), HasSubstr("<failure"));
  EXPECT_THAT(read_file(folder.path("run.html")), HasSubstr("pthread_mutex_lock(&#38;mutex);"));
  EXPECT_THAT(run_under({"--strategy", "exhaustive"}, "ordinary", "sound").out,
              HasSubstr("PASS: exhausted"));
}

TEST(Run, WorksUnderAddressSanitizer) {
  passing_report("ordinary_asan_gcc", "sound");
  failing_report("exit_status", "ordinary_asan_gcc", "check_then_act");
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

TEST_P(RunUnderThreadSanitizer, SwitchesBetweenAtomicsOrSaysThatItDidNot) {
  if (GetParam() == "clang") {
    EXPECT_THAT(passing_report(program(), "atomics"), HasSubstr("Atomics were not seen"));
  } else {
    failing_report("exit_status", program(), "atomics");
  }
}

INSTANTIATE_TEST_SUITE_P(By, RunUnderThreadSanitizer,
                         testing::Values("gcc", "clang", "clang_shared"),
                         [](const auto& one) { return one.param; });

}  // namespace
}  // namespace tidypool::command
