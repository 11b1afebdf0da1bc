// The drivers here are the shipped pool behind `sed`, which plants a fault in its replies.
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "proptests/command/tests/run_command.hpp"

namespace tidypool::command {
namespace {

using testing::HasSubstr;

run_result stress(std::vector<std::string> words, const std::string& edit = "") {
  words.insert(words.begin(), "stress");
  words.insert(words.end(),
               {"--", "sh", "-c", R"("$0" driver | sed -Eu "$1")", TIDYPOOL_COMMAND, edit});
  return run_tidypool(words);
}

const std::string hook_twice = R"(s/\{"event":"terminated"[^}]*\}/&,&/)";
// The closing wait fails, and the hook never ran.
const std::string no_end =
    R"(s/\{"event":"terminated"[^}]*\},//; s/("await_termination","result":)true/\1false/)";
const std::string refuses_all =
    R"sed(s/"accepted"/"rejected"/g; s/\{"event":"(start|end|dropped)"[^}]*\},//g)sed";

TEST(Stress, TheShippedPoolPassesStrictly) {
  const run_result result = stress({"--rounds", "300", "--strict", "--json"});
  EXPECT_EQ(result.exit_code, 0) << result.out;
  EXPECT_EQ(result.json()["rounds"].integer(), 300);
  EXPECT_GT(result.json()["points"].integer(), 300);
  EXPECT_THAT(result.json()["checked"].raw().dump(), HasSubstr("fifo"));
}

TEST(Stress, AFailureIsShrunkSavedDrawnAndRunAgain) {
  const scratch_folder folder;
  const std::string saved = folder.path("race.jsonl"), page = folder.path("race.html");
  const run_result found = stress({"--json", "--save", saved, "--html", page}, hook_twice);
  ASSERT_EQ(found.exit_code, 1) << found.out << found.err;
  const nlohmann::json told = found.json().raw();
  EXPECT_EQ(told["broken"].dump(), R"(["terminated_once"])");
  EXPECT_EQ(told["race"]["threads"].size(), 1U);
  EXPECT_EQ(told["race"]["threads"][0].size(), 1U);
  EXPECT_EQ(told["recurred"], told["reruns"]);
  EXPECT_THAT(read_file(page), HasSubstr("the termination hook ran twice"));
  EXPECT_EQ(run_tidypool({"check", saved}).exit_code, 1);
  EXPECT_EQ(stress({"--replay", saved}, hook_twice).exit_code, 1);
  EXPECT_EQ(stress({"--replay", saved, "--rounds", "5"}).exit_code, 0);
  EXPECT_EQ(stress({"--ignore", "terminated_once", "--rounds", "5"}, hook_twice).exit_code, 0);
}

TEST(Stress, AMissedLimitFailsOnlyIfALongerOneIsMissedToo) {
  const run_result hung = stress({}, no_end);
  EXPECT_EQ(hung.exit_code, 1);
  EXPECT_THAT(hung.out,
              testing::AllOf(HasSubstr("FAIL terminates"), HasSubstr("limit of 4,000 ms")));

  const run_result slow = stress({"--rounds", "5"}, "2{" + no_end + "}");
  EXPECT_EQ(slow.exit_code, 0);
  EXPECT_THAT(slow.out, HasSubstr("1 round ran out of time"));
}

TEST(Stress, AHangThatComesBackOnlyByChanceIsUndecided) {
  // Reply 2 is the first round's, and 40 more fail to confirm it.
  EXPECT_EQ(stress({"--rounds", "5"}, "2b late; 43b late; b; :late; " + no_end).exit_code, 3);
}

TEST(Stress, SaysHowLittleAPoolWithNoPausePointsShows) {
  const run_result result = stress({"--rounds", "5"}, R"(s/"points":[0-9]+/"points":0/)");
  EXPECT_EQ(result.exit_code, 0);
  EXPECT_THAT(result.out, HasSubstr("no pause points"));
}

TEST(Stress, IsUndecidedIfNoTaskWasAccepted) {
  const run_result result = stress({"--rounds", "20"}, refuses_all);
  EXPECT_EQ(result.exit_code, 3);
  EXPECT_THAT(result.out, HasSubstr("accepted no task in 20 rounds"));
}

TEST(Stress, WhatWasFoundStrictlyIsRunAgainStrictly) {
  const scratch_folder folder;
  const std::string saved = folder.path("race.jsonl");
  ASSERT_EQ(stress({"--strict", "--save", saved}, refuses_all).exit_code, 1);
  EXPECT_EQ(stress({"--replay", saved}, refuses_all).exit_code, 1);
}

TEST(Stress, AReplyThatLeavesOutACallIsNoPass) {
  EXPECT_THAT(stress({}, R"(s/"events":.*,"points"/"events":[],"points"/)").out,
              testing::StartsWith("FAIL crash: the driver's reply is bad: events: a return of"));
}

TEST(Stress, NeedsTheExtension) {
  const run_result result = stress({}, R"(s/"race",//)");
  EXPECT_EQ(result.exit_code, 2);
  EXPECT_THAT(result.err, HasSubstr(R"(lacks "extensions":["race"])"));
}

TEST(Stress, KeepsWithinTheLimitsOfHello) {
  const scratch_folder folder;
  const std::string limits =
      R"(1s/"extensions".*/"extensions":["race"],"ops":["submit","shutdown"],)"
      R"("policies":["abort"],"queues":["unbounded"],"elastic":false}/)";
  EXPECT_EQ(run_tidypool({"stress", "--rounds", "100", "--", "sh", "-c",
                          R"(tee "$2" | "$0" driver | sed -Eu "$1")", TIDYPOOL_COMMAND, limits,
                          folder.path("requests")})
                .exit_code,
            0);
  EXPECT_THAT(
      read_file(folder.path("requests")),
      testing::AllOf(
          HasSubstr(R"("delays":[{"point")"),
          testing::Not(testing::ContainsRegex(
              R"(remove|_now|set_|resize|prestart|discard|block|capacity":[0-9]|core_size":0|:true)"))));
}

}  // namespace
}  // namespace tidypool::command
