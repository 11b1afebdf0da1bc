// Both sides of the driver protocol: `tidypool driver`, and the checker facing bad drivers.
#include <gmock/gmock.h>

#include <csignal>

#include "proptests/command/tests/run_command.hpp"

namespace tidypool::command {
namespace {

using testing::AllOf;
using testing::HasSubstr;

const std::string good_hello = R"(read -r line; echo '{"format":1,"name":"bad"}'; read -r line; )";

run_result against_script(const std::string& script, const std::string& timeout = "60") {
  return run_tidypool({"conform", "--timeout", timeout, "--", "sh", "-c", script});
}

std::string failure_of(const std::string& script) {
  const run_result result = against_script(good_hello + script);
  EXPECT_EQ(result.exit_code, 1) << result.err;
  return result.out;
}

std::string bad_hello(const std::string& script) {
  const run_result result = against_script("read -r line; " + script);
  EXPECT_EQ(result.exit_code, 2) << result.out;
  return result.err;
}

bool is_alive(const std::string& id_file) { return kill(std::stoi(read_file(id_file)), 0) == 0; }

TEST(BadDriver, OneThatCannotStartIsWrongUsage) {
  const run_result result = run_tidypool({"conform", "--", "no such; driver"});
  EXPECT_EQ(result.exit_code, 2);
  EXPECT_THAT(result.err, HasSubstr("cannot start no such; driver: No such file"));
}

TEST(BadDriver, ABadHelloIsExitCodeTwo) {
  EXPECT_THAT(bad_hello("echo no module >&2; exit 4"),
              AllOf(HasSubstr("exited with code 4"), HasSubstr("| no module")));
  EXPECT_THAT(bad_hello("echo Welcome"), HasSubstr("it sent: Welcome"));
  EXPECT_THAT(bad_hello(R"(echo '{"format":2,"name":"x"}')"), HasSubstr("format 2 is newer"));
  EXPECT_THAT(bad_hello(R"(echo '{"format":1,"name":"x","ops":["sumbit"]}')"),
              HasSubstr("ops[0]: expected one of"));
}

TEST(BadDriver, ACrashFailsWithTheEndOfItsErrors) {
  EXPECT_THAT(failure_of("seq 100000 >&2; kill -KILL $$"),
              AllOf(HasSubstr("FAIL crash"), HasSubstr("killed by signal 9"),
                    HasSubstr("| 100000\n"), testing::Not(HasSubstr("| 5000\n"))));
}

TEST(BadDriver, AnExitIsSeenThoughItsChildHoldsThePipes) {
  EXPECT_THAT(failure_of("sleep 600 & exit 3"), HasSubstr("exited with code 3"));
}

TEST(BadDriver, RubbishFailsAndReachesTheTerminalAsText) {
  EXPECT_THAT(failure_of(R"(printf '\033[2J\377\n')"), HasSubstr(R"(it sent: \x1b[2J\xff)"));
  EXPECT_THAT(failure_of("echo '{}'"), HasSubstr("running: missing"));
  EXPECT_THAT(failure_of(R"(echo '{"error":"no threads"}')"), HasSubstr("error: no threads"));
}

TEST(BadDriver, SilenceFailsAndLeavesNoProcess) {
  const scratch_folder folder;
  const std::string scenario =
      R"({"config":{"core_size":1,"max_size":1,"queue_capacity":null,"on_reject":"abort",)"
      R"("core_timeout":false},"steps":[]})";
  const std::string script =
      "trap '' TERM; sleep 600 & echo $! > \"$0\"; " + good_hello + "printf half; wait";
  const run_result result = run_tidypool(
      {"replay", "-", "--timeout", "3", "--", "sh", "-c", script, folder.path("id")}, scenario);
  EXPECT_EQ(result.exit_code, 1);
  EXPECT_THAT(result.out, AllOf(HasSubstr("no reply for 3 s"), HasSubstr("half")));
  EXPECT_FALSE(is_alive(folder.path("id")));
}

TEST(BadDriver, AChildThatLeavesItsGroupIsEndedToo) {
  const scratch_folder folder;
  const std::string script =
      good_hello + R"(setsid sh -c 'sleep 600 & echo $! > "$0"; echo {}; wait' "$0" & wait)";
  EXPECT_EQ(run_tidypool({"replay", "-", "--", "sh", "-c", script, folder.path("id")},
                         R"({"config":{"core_size":1,"max_size":1,"queue_capacity":null,)"
                         R"("on_reject":"abort","core_timeout":false},"steps":[]})")
                .exit_code,
            1);
  EXPECT_FALSE(is_alive(folder.path("id")));
}

TEST(BadDriver, EndingTheCheckerLeavesNoProcess) {
  const scratch_folder folder;
  const std::string script = good_hello + "sleep 600 & echo $! > \"$0\"; kill -HUP $PPID; wait";
  EXPECT_EQ(run_tidypool({"conform", "--", "sh", "-c", script, folder.path("id")}).exit_code,
            128 + SIGHUP);
  EXPECT_FALSE(is_alive(folder.path("id")));
}

TEST(BadDriver, OneThatCanDoNothingIsUndecided) {
  const std::string script = R"(read -r line; echo '{"format":1,"name":"x","policies":[]}')";
  EXPECT_EQ(against_script(script).exit_code, 3);
}

TEST(Driver, AnswersEveryRequestAndOutlivesBadOnes) {
  const std::string golden = TIDYPOOL_SOURCE_DIR "/proptests/command/tests/golden/";
  const run_result result = run_tidypool({"driver"}, read_file(golden + "driver_requests.txt"));
  EXPECT_EQ(result.exit_code, 0);
  EXPECT_EQ(result.out, read_file(golden + "driver_replies.txt"));
}

}  // namespace
}  // namespace tidypool::command
