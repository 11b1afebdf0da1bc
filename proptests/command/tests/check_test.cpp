#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <nlohmann/json.hpp>

#include "proptests/command/tests/run_command.hpp"

namespace tidypool::command {
namespace {

using testing::HasSubstr;
using testing::Not;

std::string example_history(const std::string& name) {
  return TIDYPOOL_SOURCE_DIR "/proptests/histories/examples/" + name + ".jsonl";
}

// A submit that is accepted, and its run if `runs`. `task` is JSON.
std::string logged_task(const std::string& task, bool runs = true) {
  std::string lines = R"({"event":"call","thread":"A","op":"submit","task":)" + task + "}\n" +
                      R"({"event":"return","thread":"A","op":"submit","result":"accepted"})"
                      "\n";
  for (const std::string event : {"start", "end"}) {
    if (runs)
      lines.append(R"({"event":")")
          .append(event)
          .append(R"(","thread":7,"task":)")
          .append(task)
          .append("}\n");
  }
  return lines;
}

const std::string quiescent_line = "{\"event\":\"quiescent\"}\n";

TEST(Check, GivesEachExampleItsVerdict) {
  for (const auto& [name, exit_code] :
       {std::pair{"drained", 0}, {"stranded", 1}, {"unfinished", 3}}) {
    EXPECT_EQ(run_tidypool({"check", example_history(name)}).exit_code, exit_code) << name;
    EXPECT_EQ(run_tidypool({"check", example_history(name), "--strict"}).exit_code, exit_code)
        << name;
  }
}

TEST(Check, PrintsTheReportThatTheManualShows) {
  const run_result run = run_tidypool({"check", example_history("stranded")});
  EXPECT_THAT(run.out, testing::StartsWith("FAIL no_task_lost: task 2 was accepted and never ran"));
  EXPECT_THAT(read_file(TIDYPOOL_SOURCE_DIR "/docs/histories.md"), HasSubstr(run.out));
}

TEST(Check, GivesTheLinesOfTheEvidenceAsJson) {
  const run_result run =
      run_tidypool({"check", "--json", "--ignore", "terminates", example_history("stranded")});
  const nlohmann::json told = run.json().raw();
  EXPECT_EQ(told["broken"].dump(), R"(["no_task_lost"])");
  EXPECT_EQ(told["findings"][0]["lines"].dump(), "[3,4,5,10]");
}

TEST(Check, NeverPassesAnEmptyLog) {
  for (const std::string& log : {std::string(), std::string("{\"format\":1}\n"), quiescent_line}) {
    EXPECT_EQ(run_tidypool({"check", "-"}, log).exit_code, 3) << log;
  }
}

TEST(Check, TellsTheIntegerOneFromTheString) {
  const std::string log = logged_task("1", false) + logged_task(R"("1")") + quiescent_line;
  EXPECT_EQ(run_tidypool({"check", "-"}, log).exit_code, 1);
}

TEST(Check, RefusesBadInputWithItsLineAndCause) {
  const std::pair<const char*, const char*> cases[] = {
      {R"({"event":"call","thread":"A","op":"sub)", "not one JSON object"},
      {R"({"event":"return","thread":"A","op":"shutdown"})", "a return with no call"},
      {R"({"event":"begin"})", "event: "},
      {R"({"event":"call","thread":"A","op":"fork"})", "op: "},
      {R"({"event":"call","thread":"A","op":"submit"})", "task: missing"},
      {R"({"event":"call","thread":1.5,"op":"shutdown"})",
       "thread: expected a string or an integer"},
      {R"({"event":"return","thread":"A","op":"submit","result":"maybe"})", "result: "},
      {R"({"event":"start","thread":7,"task":2})", "task 2 has not been submitted"},
      {R"({"event":"end","thread":7,"task":1})", "task 1 ends with no start"},
      {R"({"event":"call","thread":"B","op":"submit","task":1})", "task 1 is submitted again"},
  };
  for (const auto& [line, cause] : cases) {
    const run_result run = run_tidypool({"check", "-"}, logged_task("1", false) + line);
    EXPECT_EQ(run.exit_code, 2) << line;
    EXPECT_THAT(run.err, HasSubstr(std::string(":3: ") + cause));
  }
}

TEST(Check, RefusesALogThatItCannotTakeAtItsWord) {
  const std::pair<std::string, const char*> cases[] = {
      {"{\"format\":2}\n", "format"},
      {R"({"format":1,"config":{"core_size":1,"max_size":1,"lifo":true}})", "config.lifo: unknown"},
      {R"({"format":1,"config":{"core_size":2,"max_size":1}})", "config.max_size"},
      {quiescent_line + logged_task("1"), ":2: an event follows"},
      {std::string((std::size_t{64} << 20) + 1, 'x'), ":1: "},
  };
  for (const auto& [log, cause] : cases) {
    const run_result run = run_tidypool({"check", "-"}, log);
    EXPECT_EQ(run.exit_code, 2) << cause;
    EXPECT_THAT(run.err, HasSubstr(cause));
  }
  EXPECT_THAT(run_tidypool({"check", "--strict", "-"}, logged_task("1")).err,
              HasSubstr("config: missing"));
}

TEST(Check, TakesSeveralFilesAndGivesTheWorstVerdict) {
  const run_result run = run_tidypool({"check", "--json", example_history("drained"),
                                       example_history("stranded"), example_history("unfinished")});
  EXPECT_EQ(run.exit_code, 1);
  EXPECT_EQ(run.json().raw()["findings"][0]["file"], example_history("stranded"));
  EXPECT_EQ(run.json().raw()["files"][2]["verdict"], "undecided");
  EXPECT_EQ(
      run_tidypool({"check", example_history("drained"), example_history("drained")}).exit_code, 0);
}

TEST(Check, AFileThatCannotBeReadCostsNoOthersFinding) {
  const run_result run = run_tidypool({"check", "/no/such.jsonl", example_history("stranded")});
  EXPECT_EQ(run.exit_code, 2);
  EXPECT_THAT(run.out, HasSubstr("FAIL no_task_lost"));
  EXPECT_THAT(run.err, HasSubstr("/no/such.jsonl: cannot open"));
}

TEST(Check, PartialTakesALogThatIsCutAtBothEnds) {
  const std::string whole = logged_task("1") + logged_task("2");
  const std::string slice = whole.substr(10, whole.size() - 20);
  EXPECT_EQ(run_tidypool({"check", "-"}, slice).exit_code, 2);
  const run_result run = run_tidypool({"check", "--partial", "--json", "-"}, slice);
  EXPECT_EQ(run.exit_code, 0);
  EXPECT_EQ(run.json()["events"].integer(), 6);
  EXPECT_EQ(run.json().raw()["open"][0]["what"], "task 2 has yet to end");
}

TEST(Check, PartialSaysWhatItSuspectsAndWhatWouldSettleIt) {
  const scratch_folder folder;
  const run_result run =
      run_tidypool({"check", "--partial", "--json", "--html", folder.path("page"), "-"},
                   logged_task("1", false) + R"({"event":"terminated"})");
  EXPECT_EQ(run.exit_code, 3);
  const jsonl::value suspected = run.json()["findings"].elements().at(0);
  EXPECT_EQ(suspected["promise"].string(), "no_task_lost");
  for (const std::string& shown :
       {suspected["doubt"].string(), run.json()["text"].string(), read_file(folder.path("page"))}) {
    EXPECT_THAT(shown, HasSubstr("unless a shutdown_now"));
  }
}

TEST(Check, ShowsTimesAsTheLogSpellsThem) {
  const scratch_folder folder;
  const run_result run =
      run_tidypool({"check", "-", "--html", folder.path("run.html")},
                   R"({"event":"call","thread":1,"op":"shutdown","time":1700000000.25})"
                   "\n"
                   R"({"event":"quiescent","time":"2024-05-06T07:08:09Z"})");
  for (const std::string& shown : {run.out, read_file(folder.path("run.html"))}) {
    EXPECT_THAT(shown,
                testing::AllOf(HasSubstr("1700000000.25"), HasSubstr("2024-05-06T07:08:09Z")));
  }
}

TEST(CheckPage, StaysSmallAndShowsTheFaultOfALongLog) {
  std::string log;
  for (int task = 0; task < 10'000; ++task) log += logged_task(std::to_string(task), task != 5'000);
  const scratch_folder folder;
  EXPECT_EQ(run_tidypool({"check", "-", "--html", folder.path("run.html")}, log + quiescent_line)
                .exit_code,
            1);
  const std::string page = read_file(folder.path("run.html"));
  EXPECT_LT(page.size(), 50'000U);
  EXPECT_THAT(page, HasSubstr(R"(href="#line-20001")"));
  EXPECT_THAT(page, HasSubstr(R"(id="line-20001")"));
}

// The page as a browser has parsed it.
TEST(CheckPage, KeepsNamesAsTextInChromium) {
  const scratch_folder folder;
  const std::string name = R"("\"><img src=x><script>document.body.remove()</script>\u001b")";
  const run_result run = run_tidypool({"check", "-", "--html", folder.path("run.html")},
                                      logged_task(name, false) + quiescent_line);
  EXPECT_THAT(run.out, Not(HasSubstr("\x1b")));
  EXPECT_THAT(read_file(folder.path("run.html")), Not(HasSubstr("<img")));

  if (!is_installed("chromium")) GTEST_SKIP() << "chromium is not installed";
  std::vector<std::string> words{"/usr/bin/env",
                                 "chromium",
                                 "--headless",
                                 "--disable-gpu",
                                 "--disable-quic",
                                 "--no-first-run",
                                 "--disable-background-networking",
                                 "--disable-component-update",
                                 "--disable-sync",
                                 "--user-data-dir=" + folder.path("profile"),
                                 "--dump-dom",
                                 "file://" + folder.path("run.html")};
  if (geteuid() == 0) words.emplace_back("--no-sandbox");  // Chromium has no sandbox for root.
  const run_result browser = run_program(words);
  EXPECT_THAT(browser.out, HasSubstr("&lt;img src=x&gt;&lt;script&gt;")) << browser.err;
  EXPECT_THAT(browser.out, HasSubstr(R"(id="line-3")"));
  EXPECT_THAT(browser.out, HasSubstr(R"(class="key")"));
}

}  // namespace
}  // namespace tidypool::command
