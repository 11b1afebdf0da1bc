#include <gmock/gmock.h>

#include "proptests/command/tests/run_command.hpp"

namespace tidypool::command {
namespace {

using testing::HasSubstr;

run_result conform(std::vector<std::string> options, const std::vector<std::string>& driver) {
  options.insert(options.begin(), "conform");
  options.emplace_back("--");
  options.insert(options.end(), driver.begin(), driver.end());
  return run_tidypool(options);
}

struct planted_fault {
  std::string name;
  std::string broken;

  friend void PrintTo(const planted_fault& fault, std::ostream* out) { *out << fault.name; }
};

class PlantedDriverFault : public testing::TestWithParam<planted_fault> {};

TEST_P(PlantedDriverFault, IsFoundNamedAndShrunkToAScenarioThatReplays) {
  const scratch_folder folder;
  const std::string saved = folder.path("failure.jsonl");
  const run_result found = conform({"--scenarios", "2000", "--json", "--save", saved},
                                   {PLANTED_DRIVER, GetParam().name});
  ASSERT_EQ(found.exit_code, 1) << found.out << found.err;
  EXPECT_THAT(found.out, HasSubstr("\"broken\":[\"" + GetParam().broken + '"'));
  EXPECT_LE(jsonl::value::parse(read_file(saved), saved)["steps"].elements().size(), 10U);
  EXPECT_EQ(run_tidypool({"replay", saved, "--", PLANTED_DRIVER, GetParam().name}).exit_code, 1);
  EXPECT_EQ(run_tidypool({"replay", saved}).exit_code, 0);
}

INSTANTIATE_TEST_SUITE_P(Conform, PlantedDriverFault,
                         testing::ValuesIn(std::vector<planted_fault>{
                             {"dropped_queue", "no_task_lost"},
                             {"lifo", "fifo"},
                             {"lifo_when_long", "fifo"},
                             {"early_termination", "terminated_means_no_workers"},
                             {"never_terminates", "terminates"},
                             {"hook_twice", "terminated_once"},
                             {"short_list", "no_task_lost"},
                             {"reversed_list", "fifo"},
                             {"shutdown_interrupts", "shutdown_spares_tasks"},
                             {"no_interrupt", "stop_interrupts_tasks"},
                             {"state_goes_back", "state_only_advances"},
                             {"late_admission", "no_admission_after_shutdown"},
                             {"over_capacity", "within_capacity"},
                             {"over_max_size", "within_max_size"},
                             {"runs_refused", "refused_never_runs"},
                             {"runs_removed", "runs_at_most_once"},
                             {"sleeping_worker", "queue_is_served"},
                             {"evicts_newest", "assertion"},
                             {"remove_keeps_task", "assertion"},
                             {"never_expires", "assertion"},
                             {"resize_starts_none", "assertion"},
                         }));

TEST(Conform, OurOwnDriverPasses) {
  const run_result result =
      conform({"--scenarios", "300", "--seed", "5", "--json"}, {TIDYPOOL_COMMAND, "driver"});
  EXPECT_EQ(result.exit_code, 0) << result.out;
  EXPECT_EQ(result.json()["agreed"].integer(), 300);
  EXPECT_EQ(result.json()["seed"].integer(), 5);
}

TEST(Conform, TheReportOfAFailureIsAsPinned) {
  EXPECT_EQ(conform({}, {PLANTED_DRIVER, "lifo"}).out,
            read_file(TIDYPOOL_SOURCE_DIR "/proptests/command/tests/golden/conform_lifo.txt"));
}

TEST(Conform, ADriverThatLagsIsAskedAgain) {
  EXPECT_EQ(conform({"--scenarios", "20"}, {PLANTED_DRIVER, "lagging"}).exit_code, 0);
}

TEST(Conform, AFaultIsShrunkInADriverThatNeverSaysSettled) {
  const run_result result = conform({"--settle", "0.2", "--json"},
                                    {PLANTED_DRIVER, "lagging", "simple", "dropped_queue"});
  EXPECT_EQ(result.json()["failures"].elements().at(0)["step"].integer(), 3);
}

TEST(Conform, FieldsThatADriverLeavesOutAreListedAndNeverFail) {
  const run_result result = conform({"--scenarios", "50"}, {PLANTED_DRIVER, "terse", "hook_twice"});
  EXPECT_EQ(result.exit_code, 0);
  EXPECT_THAT(result.out, HasSubstr("not compared: state, workers, largest, queued"));
}

TEST(Conform, ADroppedQueueShowsInADriverThatHidesItsQueue) {
  EXPECT_EQ(conform({}, {PLANTED_DRIVER, "terse", "simple", "dropped_queue"}).exit_code, 1);
}

TEST(Conform, IgnoreWaivesThatPromiseAlone) {
  const std::vector<std::string> options{"--ignore", "fifo", "--scenarios", "200"};
  const run_result waived = conform(options, {PLANTED_DRIVER, "lifo"});
  EXPECT_EQ(waived.exit_code, 0) << waived.out;
  EXPECT_THAT(waived.out, HasSubstr("where an ignored promise was broken"));
  EXPECT_EQ(conform(options, {PLANTED_DRIVER, "lifo", "terse"}).exit_code, 0);
  EXPECT_EQ(conform(options, {PLANTED_DRIVER, "lifo", "hook_twice"}).exit_code, 1);
}

}  // namespace
}  // namespace tidypool::command
