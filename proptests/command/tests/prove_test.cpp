#include <gmock/gmock.h>

#include <filesystem>

#include "proptests/command/tests/run_command.hpp"

namespace tidypool::command {
namespace {

TEST(Prove, ProvesEveryPromiseAndBothLemmasAndNoneIsVacuous) {
  const run_result run = run_tidypool({"prove", "--json"});
  EXPECT_EQ(run.exit_code, 0) << run.out;
  const jsonl::value result = run.json();
  EXPECT_EQ(result["verdict"].string(), "pass");
  EXPECT_EQ(result["discharged"].integer(), result["obligations"].integer());
  EXPECT_EQ(result["promises"].keys().size(), 15U);
  const auto expect_proved = [](const jsonl::value& claim) {
    EXPECT_EQ(claim["status"].string(), "proved");
    EXPECT_THAT(claim["evidence"].string(), testing::HasSubstr("not vacuous"));
  };
  for (const auto& promise : result["promises"].keys()) expect_proved(result["promises"][promise]);
  expect_proved(result["lemmas"]["no_lost_wake_up"]);
  expect_proved(result["lemmas"]["shortcuts_refine_rules"]);
}

TEST(Prove, AStandAloneZ3AgreesOnEveryQuery) {
  if (!is_installed("z3")) GTEST_SKIP() << "z3 is not installed";
  const scratch_folder scratch;
  const run_result run = run_tidypool({"prove", "--json", "--smtlib", scratch.path("new/queries")});
  ASSERT_EQ(run.exit_code, 0) << run.err;

  // One process answers them all: starting z3 takes longer than any query.
  std::string scripts;
  std::string expected;
  int queries = 0;
  for (const auto& file : std::filesystem::directory_iterator(scratch.path("new/queries"))) {
    const std::string script = read_file(file);
    const std::string status =
        file.path().string().find("not_vacuous") == std::string::npos ? "unsat" : "sat";
    EXPECT_THAT(script, testing::HasSubstr("(set-info :status " + status + ")"));
    scripts += script + "(reset)\n";
    expected += status + "\n";
    ++queries;
  }
  EXPECT_EQ(run.json()["obligations"].integer(), queries);
  EXPECT_EQ(run_program({"/usr/bin/env", "z3", scratch.write("all.smt2", scripts)}).out, expected);
}

TEST(Prove, SaysWhyItCannotMakeTheFolder) {
  const scratch_folder scratch;
  const run_result run = run_tidypool({"prove", "--smtlib", scratch.write("file", "") + "/below"});
  EXPECT_EQ(run.exit_code, 2);
  EXPECT_THAT(run.err, testing::HasSubstr("cannot make the folder"));
}

}  // namespace
}  // namespace tidypool::command
