#include <gmock/gmock.h>

#include "models/promise.hpp"
#include "proptests/command/tests/run_command.hpp"

namespace tidypool::command {
namespace {

TEST(Verify, GivesEveryPromiseEvidenceFromTheChecksThatBearOnIt) {
  const run_result result = run_tidypool({"verify", "--scenarios", "300", "--schedules", "500",
                                          "--ignore", "within_capacity", "--json"});
  ASSERT_EQ(result.exit_code, 0) << result.out << result.err;
  EXPECT_EQ(result.err, "");
  const jsonl::value table = result.json()["promises"];
  for (const auto& promise : model::promises) {
    EXPECT_THAT(table[promise.name]["random scenarios"].string(),
                testing::StartsWith(promise.name == "within_capacity" ? "ignored" : "sampled "));
  }
  EXPECT_EQ(table["no_task_lost"]["the model"].string(), "proved");
  EXPECT_EQ(table["fifo"]["the model"].string(), "proved");
  EXPECT_EQ(table["fifo"]["schedules"].string(), "sampled");
  EXPECT_EQ(table["no_task_lost"]["races"].string(), "exhausted");
  EXPECT_EQ(table["no_task_lost"]["no bound"].string(), "exhausted");
  EXPECT_FALSE(table["idle_means_no_tasks"].find("races"));
  // No recording waits for an idle pool.
  EXPECT_FALSE(table["idle_means_no_tasks"].find("JDK recordings"));
}

}  // namespace
}  // namespace tidypool::command
