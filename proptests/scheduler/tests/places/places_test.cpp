#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <iterator>
#include <vector>

#include "proptests/scheduler/tests/shell.hpp"

namespace tidypool::scheduler {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

std::vector<std::string> programs() {
  std::istringstream names(PROGRAMS);
  return {std::istream_iterator<std::string>(names), {}};
}

std::string beside_programs(const std::string& command) {
  return shell("cd '" PROGRAMS_FOLDER "' && " + command).text;
}

std::string run(const std::string& variables, const std::string& bodies) {
  return beside_programs(variables + " ./" + programs().at(0) + ' ' + bodies);
}

TEST(Places, AreTheSameLinesByEachCompilerInAnExecutableAndInALibrary) {
  for (const std::string& program : programs()) {
    for (const std::string body : {"deadlock", "lost_wake_up", "failed_require"}) {
      std::string report = beside_programs(std::string("./").append(program).append(" ") + body);
      report.replace(report.rfind(program), program.size(), "test");
      EXPECT_EQ(report, golden(body)) << program;
    }
  }
}

TEST(Places, AreFunctionsWithoutDebugInformationAndOffsetsWithoutSymbols) {
  const auto stripped_of = [](const std::string& what) {
    return beside_programs("strip " + what + " -o stripped " + programs().at(0) +
                           " && ./stripped deadlock; rm stripped");
  };
  const std::string functions = stripped_of("--strip-debug");
  EXPECT_THAT(functions, ContainsRegex("locks registry_mutex +deadlock\n"));
  EXPECT_THAT(functions, HasSubstr("build with -g."));
  EXPECT_THAT(stripped_of("--strip-all"), ContainsRegex("locks mutex #1 +stripped\\+0x"));
  EXPECT_THAT(run("PATH=", "deadlock"), HasSubstr("addr2line"));
}

TEST(LastLine, ReplaysTheCheckThatMadeItAndLeavesTheOthers) {
  const std::string command = replay_command_in(run("", "lost_wake_up deadlock"));
  const std::string again = beside_programs(command);
  const std::size_t second = again.rfind("FAIL");
  EXPECT_THAT(again.substr(0, second), HasSubstr("of seed 1"));
  EXPECT_THAT(again.substr(0, second), HasSubstr("ran as usual"));
  EXPECT_THAT(again.substr(second), HasSubstr("(replayed)"));
  EXPECT_THAT(again.substr(second), HasSubstr("overrides the settings: TIDYPOOL_REPLAY"));
  EXPECT_EQ(replay_command_in(again), command);
}

TEST(Environment, OverridesTheSettingsAndTheReportSaysSo) {
  const std::string report = run("TIDYPOOL_SEED=' 7' TIDYPOOL_JOBS=2 TIDYPOOL_SHARD=", "deadlock");
  EXPECT_THAT(report, HasSubstr("of seed 7"));
  EXPECT_THAT(report, HasSubstr("overrides the settings: TIDYPOOL_SEED=7, TIDYPOOL_JOBS=2\n"));
  EXPECT_THAT(run("TIDYPOOL_STRATEGY=Exhaustive", "deadlock"), Not(HasSubstr("of seed")));
  EXPECT_THAT(run("TIDYPOOL_STRATEGY=exhaustive TIDYPOOL_SCHEDULES=1", "deadlock"),
              HasSubstr("nothing failed in 1 schedule"));
  EXPECT_THAT(run("TIDYPOOL_SHARD=2/8 TIDYPOOL_SCHEDULES=9", "deadlock"),
              ContainsRegex("in shard 2/8|schedule 9 "));
}

TEST(Environment, WithABadValueIsNeverAPass) {
  for (const std::string bad :
       {"TIDYPOOL_SEED=-1", "TIDYPOOL_SCHEDULES=0", "TIDYPOOL_SCHEDULES=1e3", "TIDYPOOL_JOBS=two",
        "TIDYPOOL_STRATEGY=best", "TIDYPOOL_SHARD=9/8", "TIDYPOOL_SHARD=2",
        "TIDYPOOL_REPLAY=2:4"}) {
    EXPECT_THAT(run(bad, "deadlock"),
                StartsWith("UNDECIDED: " + bad.substr(0, bad.find('=')) + ": expected"));
  }
}

}  // namespace
}  // namespace tidypool::scheduler
