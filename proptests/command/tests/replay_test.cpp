#include <gmock/gmock.h>

#include "proptests/command/tests/run_command.hpp"

namespace tidypool::command {
namespace {

using testing::HasSubstr;

const std::string jdk_recordings = TIDYPOOL_SOURCE_DIR "/models/recordings/jdk.jsonl";

// The first recording, with one piece of text replaced.
std::string altered_recording(const std::string& from, const std::string& to) {
  std::string line = read_file(jdk_recordings);
  line.resize(line.find('\n') + 1);
  return line.replace(line.find(from), from.size(), to);
}

TEST(Replay, OurOwnDriverReproducesTheJdk) {
  const run_result result =
      run_tidypool({"replay", jdk_recordings, "--json", "--", TIDYPOOL_COMMAND, "driver"});
  EXPECT_EQ(result.exit_code, 0) << result.out;
  EXPECT_EQ(result.json()["verdict"].string(), "pass");
  EXPECT_EQ(result.json()["agreed"].integer(), 300);
  EXPECT_EQ(result.json()["steps"].integer(), 6501);
}

TEST(Replay, AChangedValueFailsWithTheStepAndBothValues) {
  const run_result result =
      run_tidypool({"replay", "-"}, altered_recording(R"("completed":1)", R"("completed":2)"));
  EXPECT_EQ(result.exit_code, 1);
  EXPECT_EQ(result.out,
            read_file(TIDYPOOL_SOURCE_DIR "/proptests/command/tests/golden/replay_changed.txt"));
}

TEST(Replay, GoesOnAfterAFailure) {
  const run_result result = run_tidypool({"replay", "--json", "-", jdk_recordings},
                                         altered_recording(R"("workers":1)", R"("workers":2)"));
  EXPECT_EQ(result.json()["scenarios"].integer(), 301);
  EXPECT_EQ(result.json()["agreed"].integer(), 300);
  EXPECT_THAT(result.out, HasSubstr(R"([{"expected":2,"field":"workers","seen":1}])"));
}

TEST(Replay, AMalformedScenarioIsExitCodeTwoWithFileLineAndField) {
  const scratch_folder folder;
  const std::string file = folder.write("bad.jsonl", "\n" + altered_recording("false", "0"));
  const run_result result = run_tidypool({"replay", file});
  EXPECT_EQ(result.exit_code, 2);
  EXPECT_EQ(result.err,
            "tidypool: " + file + ":2: steps[1].expect.result: expected true or false, found 0\n");
}

TEST(Replay, ASimpleDriverSkipsWhatItExcludes) {
  const run_result result =
      run_tidypool({"replay", jdk_recordings, "--json", "--", PLANTED_DRIVER, "simple"});
  EXPECT_EQ(result.exit_code, 0);
  EXPECT_GT(result.json()["skipped"].integer(), 0);
  EXPECT_EQ(result.json()["skipped"].integer() + result.json()["agreed"].integer(), 300);
}

run_result replay_expecting(const std::string& fields) {
  return run_tidypool(
      {"replay", "-"},
      R"({"config":{"core_size":1,"max_size":1,"queue_capacity":null,"on_reject":"abort",)"
      R"("core_timeout":false},"steps":[{"op":"expire","expect":{)" +
          fields + "}}]}");
}

TEST(Replay, NamesAMisspeltFieldAndIsUndecidedIfNothingWasCompared) {
  const run_result beside = replay_expecting(R"("wrokers":5,"workers":0)");
  EXPECT_EQ(beside.exit_code, 0);
  EXPECT_THAT(beside.out, HasSubstr("not compared: wrokers (<stdin>:1: steps[0])"));
  EXPECT_EQ(replay_expecting(R"("wrokers":5)").exit_code, 3);
  EXPECT_EQ(replay_expecting("").exit_code, 3);
}

TEST(Replay, IsUndecidedIfExpectItselfIsMisspelt) {
  const std::string next_step = R"("workers":0}},{"op":"expire",)";
  const run_result result = replay_expecting(next_step + R"("expct":{"workers":5)");
  EXPECT_EQ(result.exit_code, 3);
  EXPECT_THAT(result.out, HasSubstr("not compared: expct (<stdin>:1: steps[1])"));
  EXPECT_EQ(replay_expecting(next_step + R"("note":{"by":"workers")").exit_code, 0);
}

TEST(Replay, IsUndecidedIfNothingRan) { EXPECT_EQ(run_tidypool({"replay", "-"}).exit_code, 3); }

}  // namespace
}  // namespace tidypool::command
