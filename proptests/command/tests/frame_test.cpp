// What every subcommand has in common.
#include <fcntl.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>

#include "proptests/command/tests/run_command.hpp"

namespace tidypool::command {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

const std::string failing_scenario =
    R"({"name":"<b>&\u001b[2J","config":{"core_size":1,"max_size":1,"queue_capacity":null,)"
    R"("on_reject":"abort","core_timeout":false},"steps":[{"op":"expire","expect":{"workers":1}}]})";

// What a replay shows on a terminal, with these variables set.
std::string on_a_terminal(const std::string& variables) {
  const int screen = posix_openpt(O_RDWR | O_NOCTTY);
  EXPECT_EQ(grantpt(screen) | unlockpt(screen), 0);
  run_program(
      {"sh", "-c", variables + R"( "$0" replay - > "$1" 2>&1)", TIDYPOOL_COMMAND, ptsname(screen)},
      failing_scenario);
  std::string shown;
  for (char next = 0; read(screen, &next, 1) == 1;) shown += next;
  close(screen);
  return shown;
}

TEST(Frame, AnswersVersion) {
  EXPECT_THAT(run_tidypool({"--version"}).out, testing::MatchesRegex("tidypool [0-9.]+\n"));
}

TEST(Frame, HelpOpensWithWhatToRun) {
  const std::string help = run_tidypool({"--help"}).out;
  EXPECT_THAT(help.substr(0, help.find("Usage:")),
              AllOf(HasSubstr("What you have"), HasSubstr("tidypool run --each -- ./my_tests")));
}

TEST(Frame, EachHelpHasAnExample) {
  for (const std::string name :
       {"verify", "replay", "conform", "check", "explore", "prove", "driver", "stress"}) {
    const run_result help = run_tidypool({name, "--help"});
    EXPECT_EQ(help.exit_code, 0);
    EXPECT_THAT(help.out, testing::ContainsRegex("Example:\n  .*tidypool " + name));
  }
}

TEST(Frame, WrongUsageIsExitCodeTwoAndNamesTheCause) {
  const std::vector<std::pair<std::vector<std::string>, std::string>> cases{
      {{}, "name a subcommand"},
      {{"replya"}, "replya"},
      {{"replay"}, "FILE"},
      {{"replay", "-", "--"}, "no driver follows"},
      {{"replay", "-", "--ignore", "fifi"}, "fifi"},
      {{"replay", "-", "--timeout", "nan"}, "--timeout"},
      {{"replay", "-", "--junit", "/no/such/folder/x"}, "cannot write"},
      {{"conform"}, "needs a driver"},
      {{"conform", "--scenarios", "0"}, "--scenarios"},
      {{"conform", "--seed=-1"}, "--seed"},
      {{"verify", "--", "true"}, "takes no driver"}};
  for (const auto& [arguments, cause] : cases) {
    const run_result result = run_tidypool(arguments);
    EXPECT_EQ(result.exit_code, 2) << cause;
    EXPECT_THAT(result.err, HasSubstr(cause));
  }
}

TEST(Frame, APipeGetsNoColourNoProgressAndNoUsersEscapes) {
  const run_result result = run_tidypool({"replay", "-"}, failing_scenario);
  EXPECT_THAT(result.out, AllOf(HasSubstr(R"(<b>&\x1b[2J)"), Not(HasSubstr("\x1b"))));
  EXPECT_EQ(result.err, "");
}

TEST(Frame, ATerminalGetsProgressAndColourUnlessItDeclines) {
  const auto has_colour = HasSubstr("\x1b[1;31mFAIL");
  const auto has_progress = HasSubstr("recorded scenarios");
  EXPECT_THAT(on_a_terminal("TERM=xterm NO_COLOR="), AllOf(has_colour, has_progress));
  EXPECT_THAT(on_a_terminal("TERM=xterm NO_COLOR=1"), AllOf(Not(has_colour), has_progress));
  EXPECT_THAT(on_a_terminal("TERM=dumb"), AllOf(HasSubstr("FAIL"), Not(HasSubstr("\x1b"))));
}

TEST(Frame, JunitHasTheVerdictWithUsersTextEscaped) {
  const scratch_folder folder;
  const std::string file = folder.path("junit.xml");
  run_tidypool({"replay", "-", "--junit", file}, failing_scenario);
  EXPECT_THAT(read_file(file),
              AllOf(HasSubstr(R"(tests="2" failures="2")"), HasSubstr("<failure message=\"FAIL"),
                    HasSubstr(R"(&#60;b&#62;&#38;\x1b[2J)")));
  run_tidypool({"replay", "-", "--junit", file});
  EXPECT_THAT(read_file(file), HasSubstr("<error message=\"UNDECIDED"));
}

const std::string drained = TIDYPOOL_SOURCE_DIR "/proptests/histories/examples/drained.jsonl";
const std::string stranded = TIDYPOOL_SOURCE_DIR "/proptests/histories/examples/stranded.jsonl";

TEST(Frame, NoOptionWritesOverAnInputNorAReportOverJsonLines) {
  const scratch_folder folder;
  const std::string content = read_file(drained);
  const std::string log = folder.write("run.log", content),
                    other = folder.write("other.JSONL", content);
  const std::string link = folder.path("link.xml"), fresh = folder.path("fresh");
  const std::string rotated = folder.write("run.jsonl.1", content.substr(1));
  std::filesystem::create_hard_link(log, link);
  for (const std::vector<std::string>& words : std::vector<std::vector<std::string>>{
           {"check", log, "--junit", log},
           {"check", drained, log, "--html", link},
           {"replay", "--junit", other, log},
           {"check", "--junit", rotated, drained},
           {"check", "--junit", log, drained},
           {"explore", "--html", other},
           {"conform", "--save", log, "--", "sh", log},
           {"stress", "--replay", log, "--save", log, "--", "true"},
           {"check", log, "--html", fresh, "--junit", fresh}}) {
    const run_result result = run_tidypool(words);
    EXPECT_EQ(result.exit_code, 2);
    EXPECT_THAT(result.err, HasSubstr("would overwrite"));
  }
  EXPECT_EQ(run_program({"sh", "-c", R"("$0" check - --junit "$1" < "$1")", TIDYPOOL_COMMAND, log})
                .exit_code,
            2);
  EXPECT_EQ(read_file(log) + read_file(other), content + content);
}

TEST(Frame, AFindingOutlivesAFileThatCannotBeWritten) {
  for (const std::vector<std::string>& words : std::vector<std::vector<std::string>>{
           {"check", stranded, "--html", "/no/such/x"},
           {"explore", "--subject", "undone_reservation", "--save", "/no/such/x"}}) {
    const run_result result = run_tidypool(words);
    EXPECT_EQ(result.exit_code, 1);
    EXPECT_THAT(result.out, testing::StartsWith("FAIL"));
    EXPECT_THAT(result.err, HasSubstr("/no/such/x: cannot write"));
  }
}

TEST(Frame, ExitCodeTwoLeavesNoOlderJunit) {
  const scratch_folder folder;
  const std::string file = folder.path("junit.xml");
  for (const std::string mistake : {"/no/such.jsonl", "--no-such-option"}) {
    run_tidypool({"check", drained, "--junit", file});
    EXPECT_THAT(read_file(file), HasSubstr(R"(failures="0" errors="0")"));
    EXPECT_EQ(run_tidypool({"check", mistake, "--junit=" + file}).exit_code, 2);
    EXPECT_THAT(read_file(file), AllOf(HasSubstr(R"(errors="1")"), HasSubstr("<error message=")));
  }
  run_tidypool({"check", drained, "--junit", file});
  EXPECT_EQ(run_tidypool({"check", drained, "--junit", file, "--html", file}).exit_code, 2);
  EXPECT_THAT(read_file(file), HasSubstr(R"(errors="1")"));
}

TEST(Frame, JunitCasesHaveATimeAndTheirSubject) {
  const scratch_folder folder;
  run_tidypool({"check", drained, stranded, "--junit", folder.path("junit.xml")});
  for (const std::string name : {"drained", "stranded"}) {
    EXPECT_THAT(read_file(folder.path("junit.xml")),
                testing::ContainsRegex(name + R"(\.jsonl" name="no_task_lost" time="[0-9.]+")"));
  }
}

}  // namespace
}  // namespace tidypool::command
