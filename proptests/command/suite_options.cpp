#include "proptests/command/suite_options.hpp"

#include "proptests/base/interrupts.hpp"
#include "proptests/base/text.hpp"
#include "proptests/command/output.hpp"
#include "proptests/suites/ctest.hpp"
#include "proptests/suites/frameworks.hpp"
#include "proptests/suites/search.hpp"
#include "proptests/suites/selection.hpp"

namespace tidypool::command {
namespace {

nlohmann::json json_of_test(const suites::test& one) {
  nlohmann::json fields = json_fields(one.found);
  fields.update({{"name", one.name},
                 {"verdict", verdict_of(one)},
                 {"broken", one.found.broken()},
                 {"known", one.is_known},
                 {"seconds", one.seconds}});
  if (one.is_skipped()) fields["skipped"] = one.skipped;
  if (one.found.verdict() == check::verdict::undecided) fields["reason"] = name(one.found.why());
  return fields;
}

account account_of_test(const suites::test& one) {
  if (one.is_skipped())
    return {.found = {}, .subject = one.name, .seconds = one.seconds, .skipped = one.skipped};
  const bool is_excused = one.is_known && !one.found.passed();
  return {one.found, as_text(one.found, one.reader), one.name, one.seconds,
          is_excused ? "known: " + headline(one.found) : ""};
}

outcome listing_of(const std::vector<suites::test>& tests) {
  outcome listed{{}, {{"tests", nlohmann::json::array()}}};
  for (const suites::test& one : tests) {
    listed.text += one.name + '\n';
    listed.fields["tests"].push_back({{"name", one.name}});
  }
  return listed;
}

}  // namespace

std::vector<argument> suite_options::arguments() {
  return {{"--each", &each_, "List the program's tests, and search each alone"},
          {"--ctest", &build_, "The same for the tests of a CMake build", "BUILD_DIR"},
          {"--tests", &pattern_, "Only the tests in whose name this matches", "REGEX"},
          {"--test", &only_, "Only this test; the exit code is 77 if it is skipped", "NAME"},
          {.name = "--known",
           .target = &known_,
           .help = "Tests that are expected to fail or be undecided, one a line",
           .placeholder = "FILE",
           .is_input = true},
          {"--list", &list_, "Name the tests, and run none"}};
}

bool suite_options::are_in_use(const shared_options& shared) const {
  const bool has_build = shared.given.contains("--ctest");
  if (each_ && has_build) throw input_error("--each and --ctest do not go together");
  if (!has_build && shared.driver.empty()) throw input_error("name a program after --");
  for (const std::string option : {"--tests", "--test", "--known", "--list"}) {
    if (!each_ && !has_build && shared.given.contains(option))
      throw input_error(option + " needs --each or --ctest");
  }
  return each_ || has_build;
}

outcome suite_options::run(const shared_options& shared, const check::settings& how,
                           const audience_maker& audience, const std::string& page) const {
  suites::suite_run suite;
  bool has_run = false;
  const auto check = [&](const check::settings& chosen) {
    // TIDYPOOL_REPLAY cannot say which test it is for.
    if (chosen.replay != how.replay) return reports::result();
    has_run = true;
    return search(shared, chosen, suite);
  };
  const reports::result found = scheduler::under_environment(how, check, {});
  const std::string subject = each_ ? text::for_shell(shared.driver) : build_;
  if (!has_run) return outcome_of(found, {}, subject);
  if (list_) return listing_of(suite.tests);

  for (suites::test& one : suite.tests) one.reader = audience_for(one, shared, audience);
  outcome told{{found, as_text(suite, found), subject}, json_fields(found)};
  told.fields.update(
      {{"subject", subject}, {"seed", suite.seed}, {"tests", nlohmann::json::array()}});
  for (const suites::test& one : suite.tests) {
    told.fields["tests"].push_back(json_of_test(one));
    told.tests.push_back(account_of_test(one));
  }
  if (shared.given.contains("--test") && told.tests.size() == 1 && !suite.was_interrupted)
    told.skipped = told.tests.front().skipped;
  if (!page.empty()) told.files.push_back({page, file_format::page, as_page(suite, found)});
  return told;
}

reports::result suite_options::search(const shared_options& shared, const check::settings& how,
                                      suites::suite_run& suite) const {
  const reports::time_budget time(how.time);
  suites::cmake_build build = each_ ? suites::cmake_build{suites::tests_of_program(shared.driver)}
                                    : suites::tests_of_build(build_, shared.driver);
  suite.tests = std::move(build.tests);
  suite.seed = how.seed;
  std::vector<std::string> remarks;
  if (shared.given.contains("--known")) remarks = mark_known(known_, suite.tests);
  choose_among(suite.tests, shared, how);
  if (list_) return {};

  const suites::fixtures while_they_run(std::move(build.steps), suite.tests);
  if (how.replay.empty()) {
    std::ranges::move(search_tests(suite.tests, how, time), std::back_inserter(remarks));
  } else {
    replay_test(suite.tests.front(), how);
  }
  suite.seconds = std::chrono::duration<double>(time.spent()).count();
  suite.was_interrupted = reports::interrupted() != 0;
  reports::result found = result_of(suite);
  found.remarks = std::move(remarks);
  return found;
}

void suite_options::choose_among(std::vector<suites::test>& tests, const shared_options& shared,
                                 const check::settings& how) const {
  if (shared.given.contains("--test")) {
    std::erase_if(tests, [&](const suites::test& one) { return one.name != only_; });
    if (tests.empty())
      throw input_error("--test: no test is named \"" + only_ + "\"; --list names them");
  }
  if (!pattern_.empty()) keep_matching(pattern_, tests);
  if (!how.replay.empty() && tests.size() != 1) {
    throw input_error("--replay: a token is of one test, so name that with --test");
  }
  if (how.replay.empty()) keep_shard(how.shard, tests);
}

// Plain `run` will do, unless the test has more about it than a folder and variables.
reports::audience suite_options::audience_for(const suites::test& one, const shared_options& shared,
                                              const audience_maker& audience) const {
  if (one.rules.change_failures() || !one.fixtures.empty()) {
    const std::string for_ctest =
        shared.driver.empty() ? "" : " -- " + text::for_shell(shared.driver);
    return audience(' ' + text::for_shell({"--ctest", build_, "--test=" + one.name}) + for_ctest,
                    one.step_limit);
  }
  reports::audience reader = audience(" -- " + text::for_shell(one.command.words), one.step_limit);
  std::vector<std::string> setting{"env"}, assignments;
  if (!one.command.folder.empty()) setting.insert(setting.end(), {"-C", one.command.folder});
  for (const auto& [name, value] : one.command.variables) {
    value ? assignments.push_back(name + '=' + *value) : setting.push_back("--unset=" + name);
  }
  setting.insert(setting.end(), assignments.begin(), assignments.end());
  if (setting.size() > 1) reader.before_token.insert(0, text::for_shell(setting) + ' ');
  return reader;
}

}  // namespace tidypool::command
