#include <gmock/gmock.h>

#include "proptests/pools/lockstep/decode.hpp"
#include "proptests/pools/lockstep/encode.hpp"
#include "proptests/pools/lockstep/scenarios.hpp"

namespace tidypool::harness {
namespace {

using testing::HasSubstr;

constexpr std::string_view one_worker =
    R"("core_size":1,"max_size":1,"queue_capacity":null,"on_reject":"abort","core_timeout":false)";

std::string line_with(std::string_view steps, std::string_view options = one_worker) {
  return R"({"config":{)" + std::string(options) + R"(},"steps":[)" + std::string(steps) + "]}";
}

std::vector<scenario> parsed(std::string_view text, const name_set& extensions = {}) {
  jsonl::reader lines("in", text);
  return read_scenarios(lines, extensions);
}

std::string refusal(std::string_view text) {
  try {
    parsed(text);
  } catch (const jsonl::input_error& error) {
    return error.what();
  }
  return "nothing was refused";
}

TEST(Scenario, SurvivesWritingAndReading) {
  for (std::uint64_t number = 1; number <= 100; ++number) {
    const std::string line = to_line(generate(abilities::extended(""), 1, number).value());
    EXPECT_EQ(to_line(parsed(line).at(0)), line);
  }
}

TEST(Scenario, UnknownFieldsAreIgnoredButInConfig) {
  EXPECT_EQ(parsed(line_with(R"({"op":"expire","why":1,"expect":{"mood":2}})")).size(), 1U);
  EXPECT_THAT(refusal(line_with("", std::string(one_worker) + R"(,"fair":true)")),
              HasSubstr("in:1: config.fair: unknown option"));
}

TEST(Scenario, ABadFieldIsNamed) {
  EXPECT_THAT(refusal(line_with(R"({"op":"sumbit"})")), HasSubstr("steps[0].op: expected one of"));
  EXPECT_EQ(refusal(line_with(R"({"op":"submit"})")), "in:1: steps[0].task: missing");
  EXPECT_EQ(refusal(line_with(R"({"op":"expire","expect":{"running":[1,"2"]}})")),
            R"(in:1: steps[0].expect.running[1]: expected an integer, found "2")");
  EXPECT_EQ(refusal(line_with(R"({"op":"expire","expect":{"result":true}})")),
            "in:1: steps[0].expect.result: expire has no result");
  EXPECT_EQ(refusal(line_with("", R"("core_size":2,"max_size":1)")),
            "in:1: config.core_size: is above max_size 1");
}

TEST(Scenario, StepsThatCannotFollowOneAnotherAreRefused) {
  EXPECT_EQ(refusal(line_with(R"({"op":"submit","task":1},{"op":"submit","task":1})")),
            "in:1: steps[1].task: task 1 was submitted before");
  EXPECT_EQ(refusal(line_with(R"({"op":"finish","task":1})")),
            "in:1: steps[0].task: task 1 is not running");
  EXPECT_EQ(refusal(line_with(R"({"op":"set_core_size","value":2})")),
            "in:1: steps[0].value: core_size 2 would be above max_size 1");
}

TEST(Scenario, AParentMustBeRunningAndMayNotBlock) {
  EXPECT_EQ(refusal(line_with(R"({"op":"submit","task":2,"parent":1})")),
            "in:1: steps[0].parent: task 1 is not running");
  EXPECT_EQ(refusal(line_with(R"({"op":"submit","task":1},{"op":"submit","task":2,"parent":1})",
                              R"("core_size":1,"max_size":1,"queue_capacity":0,)"
                              R"("on_reject":"block","core_timeout":false)")),
            "in:1: steps[1].parent: task 1 would block in this submit");
}

TEST(Scenario, ARecordingOutranksTheModelOnWhatIsRunning) {
  const std::string steps =
      R"({"op":"submit","task":1},{"op":"submit","task":2,"expect":{"running":[1,2]}},)"
      R"({"op":"finish","task":2})";
  EXPECT_EQ(parsed(line_with(steps)).at(0).steps.size(), 3U);
}

TEST(Scenario, ADriversOwnExtensionsPassThrough) {
  const std::string line = line_with(R"({"op":"pause","for":2,"expect":{"result":"paused"}})",
                                     std::string(one_worker) + R"(,"fair":true)");
  EXPECT_THAT(to_line(parsed(line, {"pause", "fair"}).at(0)),
              HasSubstr(R"("fair":true},"steps":[{"for":2,"op":"pause","expect":{"result")"));
}

}  // namespace
}  // namespace tidypool::harness
