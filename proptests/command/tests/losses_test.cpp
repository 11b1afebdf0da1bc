// The command loses no file, no report and no finding, and leaves no process.
#include <gmock/gmock.h>

#include <filesystem>

#include "proptests/command/tests/run_command.hpp"

namespace tidypool::command {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class Losses : public testing::Test {
 protected:
  // Runs a script in the folder, where `tidypool` and the tests' programs are on the path.
  run_result shell(const std::string& script) const {
    const std::string bin = std::filesystem::path(TIDYPOOL_COMMAND).parent_path();
    return run_program({"bash", "-c", R"(cd "$0"; PATH=$1:$0:$PATH; )" + script, path(""), bin});
  }

  std::string path(std::string_view name) const { return folder_.path(name); }
  std::string content(std::string_view name) const { return read_file(path(name)); }

  const scratch_folder folder_;
  const std::string lawful_ =
      read_file(TIDYPOOL_SOURCE_DIR "/proptests/histories/examples/drained.jsonl");
  const std::string passes_ = folder_.write("passes", lawful_);
  const std::string fails_ = folder_.write(
      "fails", read_file(TIDYPOOL_SOURCE_DIR "/proptests/histories/examples/stranded.jsonl"));
};

TEST_F(Losses, AReportReplacesNothingButAReportInItsFormat) {
  const std::string others[] = {"\xEF\xBB\xBF" + lawful_,
                                "\n" + lawful_,
                                lawful_.substr(9),
                                "#!/bin/sh\n",
                                "\177ELF",
                                "\n",
                                "<?xml version=\"1.0\"?>\n<project><testsuite/></project>",
                                "<!DOCTYPE html>\n<html lang=\"en\">\n<title>Fail safe</title>"};
  for (const std::string option : {"--junit", "--html"}) {
    for (const std::string& other : others) {
      const run_result ran = run_tidypool({"check", fails_, option, folder_.write("mine", other)});
      EXPECT_EQ(ran.exit_code, 2);
      EXPECT_THAT(ran.err, HasSubstr("would overwrite"));
      EXPECT_EQ(content("mine"), other);
    }
  }
  EXPECT_EQ(shell(": >page; tidypool check passes --html page --junit xml").exit_code, 0);
  EXPECT_EQ(shell("tidypool check fails --html page --junit xml").exit_code, 1);
  EXPECT_THAT(content("page") + content("xml"),
              AllOf(HasSubstr("<title>fail"), HasSubstr("<failure")));
  EXPECT_EQ(shell("tidypool check passes --html xml").exit_code, 2);
  EXPECT_EQ(shell("tidypool check passes --junit page").exit_code, 2);
}

TEST_F(Losses, NoOutputReplacesAProgramThatIsFoundOnThePath) {
  const std::string script = "#!/bin/sh\nexec tidypool driver\n";
  std::filesystem::permissions(folder_.write("mine", script), std::filesystem::perms::owner_all);
  for (const std::string words :
       {"tidypool run --junit", "tidypool conform --save", "tidypool stress --html"}) {
    EXPECT_EQ(shell("cd /; " + words + " \"$0/mine\" -- mine").exit_code, 2);
  }
  EXPECT_EQ(shell("cd /; TIDYPOOL_HTML=$0/mine tidypool run -- ordinary hang").exit_code, 2);
  EXPECT_EQ(content("mine"), script);
}

TEST_F(Losses, TwoOutputsNeverShareAFile) {
  EXPECT_EQ(shell("ln -s a b; ln -s b c; tidypool check fails --html c --junit a").exit_code, 2);
  EXPECT_EQ(shell("tidypool check fails --junit out >out").exit_code, 2);
  EXPECT_THAT(shell("tidypool check fails --junit /dev/stdout | cat").out, HasSubstr("<failure"));
}

TEST_F(Losses, ReportsAreWrittenThoughStandardOutputIsClosed) {
  // Descriptor 4 is a pipe whose reader has gone. Whoever runs this test may be ignoring SIGPIPE.
  const std::string start =
      "rm -f p xml; mkfifo p; exec 3<>p 4>p 3<&-; env --default-signal tidypool ";
  for (const char* const words :
       {"check --junit xml fails", "run --junit xml -- ordinary check_then_act",
        R"(conform --junit xml -- sh -c 'read line; echo $0' '{"format":1,"name":"x"}')"}) {
    for (const char* const redirection : {" >&4", " >&- <&-"}) {
      EXPECT_EQ(shell(start + words + redirection).exit_code, 1) << words << redirection;
      EXPECT_THAT(content("xml"), HasSubstr("<failure"));
    }
  }
}

TEST_F(Losses, ABrokenPipeStillEndsTheProgramsThatItRuns) {
  shell(R"(env --default-signal tidypool conform -- sh -c '(yes; echo $? >status) | true')");
  EXPECT_EQ(content("status"), "141\n");
}

TEST_F(Losses, NoEarlierPageStandsBesideANewVerdict) {
  const std::pair<std::string, std::string> later_runs[] = {
      {"run --html page --schedules 5 -- ordinary sound", "<title>pass"},
      {"explore --html page --schedules 5", "<title>pass"},
      {"check --html page missing", "cannot open"},
      {"check --html=page --no-such-option", "--help"}};
  for (const auto& [words, expected] : later_runs) {
    ASSERT_EQ(shell("tidypool run --html page -- ordinary hang").exit_code, 1);
    ASSERT_THAT(content("page"), HasSubstr("deadlock"));
    shell("tidypool " + words);
    EXPECT_THAT(content("page"), AllOf(HasSubstr(expected), Not(HasSubstr("deadlock"))));
  }
}

// The stray holds a pipe open, so reading that to its end waits for its death.
TEST_F(Losses, NoProcessOutlivesTheCommand) {
  folder_.write("strays", R"(setsid sh -c 'echo $$ >id; echo >&7; read -r line <&6' &
                             read -r line <&5)");
  for (const std::string words :
       {"run --schedules 1 --patience 600 -- sh strays", "conform --timeout 600 -- sh strays"}) {
    for (const std::string ending : {"echo >&5", "kill -TERM $!", "kill -KILL $!"}) {
      std::string script =
          "rm -f life go never ready; mkfifo life go never ready; "
          "exec 5<>go 6<>never 7<>ready; tidypool ";
      script.append(words).append(" 9>life & exec 8<life; read -r line <&7; ").append(ending);
      script += ending == "kill -KILL $!" ? "; cat <&8" : "; wait; ! kill -0 $(cat id)";
      EXPECT_EQ(shell(script).exit_code, 0) << words << ": " << ending;
    }
  }
}

TEST_F(Losses, ALogThatIsTooLargeCostsNoOtherItsVerdict) {
  const run_result ran = shell(R"(ulimit -v 200000
      yes '{"event":"terminated","time":"'$(printf %01000d 0)'"}' | tidypool check - fails --json)");
  EXPECT_EQ(ran.exit_code, 1) << ran.err;
  EXPECT_EQ(ran.json()["files"].elements()[0]["verdict"].string(), "undecided");
  EXPECT_THAT(ran.out, AllOf(HasSubstr("out of memory"), HasSubstr("no_task_lost")));
}

TEST_F(Losses, AFieldThatIsNotReadCostsOnlyItsText) {
  std::string wide;
  for (int i = 0; i < 3'000'000; ++i) wide += "{},";
  wide = R"("extra":[)" + wide + "0],";
  folder_.write("log", std::string(lawful_).insert(1, wide));
  folder_.write("scenario", "{" + wide + R"("config":{"core_size":1,"max_size":1,)" +
                                R"("queue_capacity":0,"on_reject":"abort","core_timeout":false},)" +
                                R"("steps":[{"op":"expire","expect":{"workers":0}}]})");
  EXPECT_EQ(shell("ulimit -v 200000; tidypool check log").exit_code, 0);
  EXPECT_EQ(shell("ulimit -v 200000; tidypool replay scenario").exit_code, 0);
}

// A thread's stack is as large as the limit on the main one, so these leave room for 0, 1 and 2.
TEST_F(Losses, RunningOutOfThreadsIsNoFailureOfThePool) {
  for (const std::string kilobytes : {"4000000", "1500000", "1000000"}) {
    for (const std::string words : {"replay " TIDYPOOL_SOURCE_DIR "/models/recordings/jdk.jsonl",
                                    "conform -- tidypool driver", "stress -- tidypool driver"}) {
      std::string script = "ulimit -v 2900000; ulimit -s ";
      const run_result ran = shell(script.append(kilobytes).append("; tidypool ").append(words));
      EXPECT_EQ(ran.exit_code, 3) << words << ran.out;
      EXPECT_THAT(ran.err, HasSubstr("out of threads"));
    }
  }
}

TEST_F(Losses, AFailureOutlivesADriverThatThenRunsOut) {
  folder_.write("driver", R"(read -r line; echo '{"format":1,"name":"x"}'; read -r line
      if [ -e failed ]; then echo '{"error":"no room","out_of_resources":true}'; else : >failed; fi)");
  const std::pair<std::string, std::string> runs[] = {
      {"conform", "not shrunk"},
      {"replay " TIDYPOOL_SOURCE_DIR "/models/recordings/jdk.jsonl", "299 not run"}};
  for (const auto& [words, note] : runs) {
    const run_result ran = shell("rm -f failed; tidypool " + words + " -- sh driver");
    EXPECT_EQ(ran.exit_code, 1);
    EXPECT_THAT(ran.out, AllOf(HasSubstr("FAIL crash"), HasSubstr(note), HasSubstr("ran out")));
  }
  EXPECT_EQ(shell("tidypool conform -- sh driver").exit_code, 3);
}

}  // namespace
}  // namespace tidypool::command
