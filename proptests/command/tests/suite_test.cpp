// `run --each` and `run --ctest`.
#include <gmock/gmock.h>

#include <map>
#include <set>
#include <sstream>

#include "proptests/command/tests/run_command.hpp"

namespace tidypool::command {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::Pair;
using testing::StartsWith;
using verdicts = std::map<std::string, std::string>;

const std::filesystem::path bin_folder = std::filesystem::path(TIDYPOOL_COMMAND).parent_path();

verdicts verdicts_in(const run_result& ran) {
  verdicts all;
  for (const jsonl::value& one : ran.json()["tests"].elements())
    all[one["name"].string()] = one["verdict"].string();
  return all;
}

run_result run_each(std::vector<std::string> options, const std::string& program = "five_gtest") {
  options.insert(options.begin(), {"run", "--each", "--json"});
  options.insert(options.end(), {"--", bin_folder / program});
  return run_tidypool(options);
}

/// Runs each `replay:` line of the report, and counts those that fail again.
int failures_replayed(const run_result& ran) {
  std::istringstream lines(ran.json()["text"].string());
  constexpr std::string_view opening = "  replay: ";
  int count = 0;
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with(opening)) continue;
    const run_result again =
        run_program({"sh", "-c", "PATH=\"$0:$PATH\"; " + line.substr(opening.size()), bin_folder});
    EXPECT_THAT(again.out, HasSubstr("(replayed)")) << line;
    count += again.exit_code == 1 ? 1 : 0;
  }
  return count;
}

struct five_tests {
  std::string framework, prefix, sound, gap, locks;
};

class EachOf : public testing::TestWithParam<five_tests> {};

TEST_P(EachOf, GivesFiveTestsTheirOwnVerdictsAndBothTokensReplay) {
  const auto& [framework, prefix, sound, gap, locks] = GetParam();
  if (!exists(bin_folder / ("five_" + framework))) GTEST_SKIP() << "it is not installed";
  const run_result ran = run_each({"--schedules=300"}, "five_" + framework);
  EXPECT_EQ(ran.exit_code, 1) << ran.err;
  EXPECT_EQ(verdicts_in(ran), (verdicts{{prefix + sound, "pass"},
                                        {prefix + gap, "fail"},
                                        {prefix + locks, "fail"},
                                        {prefix + "skips", "skipped"},
                                        {prefix + "alone", "skipped"}}))
      << ran.out;
  EXPECT_EQ(failures_replayed(ran), 2);
}

INSTANTIATE_TEST_SUITE_P(
    Framework, EachOf,
    testing::Values(five_tests{"gtest", "Five.", "sum, [a]*", "sum, [a]x", "locks:-both"},
                    five_tests{"catch", "", "sum, [a]*", "sum, [a]x", "locks:-both"},
                    five_tests{"doctest", "", "sum, [a]*", "sum, [a]x", "locks:-both"},
                    five_tests{"glib", "/", "sum, [a]*", "sum, [a]*/gap", "locks"},
                    five_tests{"rust", "", "sum", "sum_with_a_gap", "locks"}),
    [](const auto& one) { return one.param.framework; });

TEST(Suite, SaysSoOfAProgramOfNoFramework) {
  const run_result ran = run_each({}, "timed");
  EXPECT_EQ(ran.exit_code, 2);
  EXPECT_THAT(ran.err, HasSubstr("is not a test program of GoogleTest"));
}

TEST(Suite, IsUndecidedIfNoTestPassed) {
  const run_result ran = run_each({"--tests=skips|alone"});
  EXPECT_EQ(ran.exit_code, 3);
  EXPECT_EQ(ran.json()["reason"].string(), "untested");
  EXPECT_EQ(run_each({"--test=Five.skips"}).exit_code, 77);
}

TEST(Suite, GivesEachTestToOneShard) {
  std::multiset<std::string> names;
  for (const std::string shard : {"1/3", "2/3", "3/3"}) {
    for (const jsonl::value& one :
         run_each({"--list", "--shard", shard}).json()["tests"].elements())
      names.insert(one["name"].string());
  }
  EXPECT_THAT(names, ElementsAre("Five.alone", "Five.locks:-both", "Five.skips", "Five.sum, [a]*",
                                 "Five.sum, [a]x"));
}

TEST(Suite, ExcusesKnownTestsHoweverTheFileWasSaved) {
  const scratch_folder folder;
  const std::string known = folder.write("known",
                                         "\xEF\xBB\xBF"
                                         "Five.locks:-both  # Why.\r\n\r\n# Five.alone\r\n  "
                                         "Five.sum, [a]x\t\r\nFive.sum, [a]*\nfive.SKIPS");
  const run_result ran =
      run_each({"--schedules=300", "--known", known, "--junit", folder.path("xml")});
  EXPECT_EQ(ran.exit_code, 0) << ran.out;
  EXPECT_EQ(verdicts_in(ran)["Five.sum, [a]x"], "fail");
  EXPECT_THAT(ran.json()["text"].string(),
              AllOf(HasSubstr("[a]* is listed as known, and now passes"),
                    HasSubstr(":6: no test is named \"five.SKIPS\"")));
  EXPECT_THAT(read_file(folder.path("xml")),
              HasSubstr(R"(tests="5" failures="0" errors="0" skipped="4")"));
  EXPECT_EQ(
      run_each({"--known", folder.write("one", "Five.locks:-both"), "--schedules=300"}).exit_code,
      1);
  EXPECT_EQ(run_each({"--known", folder.path("none")}).exit_code, 2);
}

TEST(Suite, HasACaseForEachTestAndOnePageWithEachTrace) {
  const scratch_folder folder;
  run_each({"--schedules=300", "--jobs=2", "--junit", folder.path("xml"), "--html",
            folder.path("html")});
  EXPECT_THAT(read_file(folder.path("xml")),
              HasSubstr(R"(tests="5" failures="2" errors="0" skipped="2")"));
  EXPECT_THAT(read_file(folder.path("html")),
              AllOf(HasSubstr("<title>FAIL: 2 of 5 tests"), HasSubstr("<h1>FAIL deadlock"),
                    HasSubstr("<h1>FAIL exit_status")));
}

TEST(Suite, LetsNoHungTestStarveTheOthers) {
  const run_result ran = run_each({"--time=8", "--patience=1000", "--schedules=50"}, "many");
  EXPECT_THAT(verdicts_in(ran),
              ElementsAre(Pair("Many.Adds/0", "undecided"), Pair("Many.Adds/1", "pass"),
                          Pair("Many.Adds/2", "pass"), Pair("Many.Adds/3", "pass")));
  EXPECT_EQ(ran.exit_code, 3);
}

/// `tests` is the text of a CTest file, in which ${timed} is a program.
run_result run_ctest(const scratch_folder& folder, const std::string& tests,
                     std::vector<std::string> options = {"--schedules=300"}) {
  folder.write("CTestTestfile.cmake",
               "set(timed " + (bin_folder / "timed").string() + ")\n" + tests);
  options.insert(options.begin(), {"run", "--json", "--ctest", folder.path("")});
  return run_tidypool(options);
}

TEST(CTest, HoldsEveryScheduleToTheTestsOwnRules) {
  const scratch_folder folder;
  const run_result ran = run_ctest(folder, R"cmake(
    macro(add name fault)
      add_test(${name} ${timed} ${fault})
      set_tests_properties(${name} PROPERTIES ${ARGN})
    endmacro()
    add(always_fails broken WILL_FAIL ON)
    add(seldom_fails racy WILL_FAIL ON)
    add(says_2 broken PASS_REGULAR_EXPRESSION "{2}")
    add(may_not_say_2 racy PASS_REGULAR_EXPRESSION "{2}")
    add(says_the_forbidden sound FAIL_REGULAR_EXPRESSION "total")
    add(skips_by_status broken SKIP_RETURN_CODE 1)
    add(skips_by_output broken SKIP_REGULAR_EXPRESSION "total")
    add(disabled broken DISABLED ON)
    add_test(not_built no_such_program))cmake");
  EXPECT_EQ(verdicts_in(ran), (verdicts{{"always_fails", "pass"},
                                        {"seldom_fails", "fail"},
                                        {"says_2", "pass"},
                                        {"may_not_say_2", "fail"},
                                        {"says_the_forbidden", "fail"},
                                        {"skips_by_status", "skipped"},
                                        {"skips_by_output", "skipped"},
                                        {"disabled", "skipped"},
                                        {"not_built", "undecided"}}))
      << ran.out << ran.err;
  EXPECT_EQ(failures_replayed(ran), 3);
}

TEST(CTest, GivesATestItsFolderVariablesAndFixtures) {
  const scratch_folder folder;
  std::filesystem::create_directory(folder.path("inner"));
  const run_result ran = run_ctest(folder, R"cmake(
    add_test(up touch inner/ready)
    add_test(down mv inner/ready inner/done)
    add_test(needs ${timed} needs)
    add_test(lacks ${timed} needs)
    set_tests_properties(up PROPERTIES FIXTURES_SETUP file)
    set_tests_properties(down PROPERTIES FIXTURES_CLEANUP file)
    set_tests_properties(needs PROPERTIES FIXTURES_REQUIRED file WORKING_DIRECTORY inner
      ENVIRONMENT NEEDED=re ENVIRONMENT_MODIFICATION NEEDED=string_append:ady)
    set_tests_properties(lacks PROPERTIES ENVIRONMENT "NEEDED=no such"))cmake");
  EXPECT_EQ(
      verdicts_in(ran),
      (verdicts{{"up", "skipped"}, {"down", "skipped"}, {"needs", "pass"}, {"lacks", "fail"}}))
      << ran.out;
  EXPECT_TRUE(std::filesystem::exists(folder.path("inner/done")));
  EXPECT_EQ(failures_replayed(ran), 1);
}

TEST(CTest, GoesOnWithOneJobIfTestsMakeEachOtherFail) {
  const scratch_folder folder;
  const run_result ran =
      run_ctest(folder, "add_test(one ${timed} collides)\nadd_test(other ${timed} collides)",
                {"--jobs=2", "--schedules=5"});
  EXPECT_EQ(ran.exit_code, 0) << ran.out;
  EXPECT_THAT(ran.out, HasSubstr("beside other tests and not alone"));
}

TEST(CTest, ReportsWhatItHasWhenItIsInterrupted) {
  const scratch_folder folder;
  folder.write("CTestTestfile.cmake",
               "add_test(counts " + (bin_folder / "timed").string() + " sound counts)");
  const run_result ran = run_program({"sh", "-c", R"(cd "$0"; "$@" &
      until [ -e reached ]; do kill -0 $! || exit 9; sleep 0.02; done; kill $!; wait $!)",
                                      folder.path(""), TIDYPOOL_COMMAND, "run", "--ctest=.",
                                      "--time=250", "--junit=xml"});
  EXPECT_EQ(ran.exit_code, 3);
  EXPECT_THAT(ran.out, AllOf(StartsWith("UNDECIDED: interrupted"), Not(HasSubstr(" 0 schedules"))));
  EXPECT_THAT(read_file(folder.path("xml")), HasSubstr(R"(errors="1")"));
}

}  // namespace
}  // namespace tidypool::command
