#include "proptests/suites/ctest.hpp"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <ranges>
#include <set>

#include "proptests/base/jsonl/input_error.hpp"
#include "proptests/suites/plain_run.hpp"

namespace tidypool::suites {
namespace {

using properties = std::map<std::string, nlohmann::json>;

std::vector<std::string> list_in(const properties& all, const std::string& name) {
  return all.contains(name) ? all.at(name).get<std::vector<std::string>>()
                            : std::vector<std::string>();
}

bool flag_in(const properties& all, const std::string& name) {
  return all.contains(name) && all.at(name).get<bool>();
}

/// In CMake's expressions a brace is plain, and so is whatever follows a backslash.
std::string as_posix(std::string_view pattern) {
  std::string posix;
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    if (pattern[at] == '[') {
      const std::size_t first = at + (pattern.substr(at + 1).starts_with('^') ? 2 : 1);
      const std::size_t end = std::min(pattern.find(']', first + 1), pattern.size() - 1);
      posix += pattern.substr(at, end + 1 - at);
      at = end;
      continue;
    }
    const bool is_escaped = pattern[at] == '\\' && at + 1 < pattern.size();
    if (is_escaped) ++at;
    const std::string_view special = is_escaped ? "\\.[](){}*+?|^$" : "{}";
    if (special.find(pattern[at]) != std::string_view::npos) posix += '\\';
    posix += pattern[at];
  }
  return posix;
}

std::vector<std::string> patterns_in(const properties& all, const std::string& name) {
  std::vector<std::string> patterns = list_in(all, name);
  for (std::string& pattern : patterns) pattern = as_posix(pattern);
  return patterns;
}

std::pair<std::string, std::string> split_at(char mark, const std::string& whole) {
  const std::size_t at = whole.find(mark);
  return {whole.substr(0, at), at == std::string::npos ? "" : whole.substr(at + 1)};
}

/// Each is NAME=OPERATION:VALUE.
void modify(command& into, const std::vector<std::string>& modifications) {
  const auto unmodified = into.variables;
  for (const std::string& each : modifications) {
    const auto [name, rest] = split_at('=', each);
    const auto [operation, value] = split_at(':', rest);
    const char* const inherited = std::getenv(name.c_str());
    std::optional<std::string> first =
        inherited != nullptr ? std::optional<std::string>(inherited) : std::nullopt;
    if (unmodified.contains(name)) first = unmodified.at(name);
    std::optional<std::string>& now = into.variables.try_emplace(name, first).first->second;
    const std::string old = now.value_or("");
    const char* const between = old.empty() || operation.starts_with("string_") ? ""
                                : operation.starts_with("path_")                ? ":"
                                                                                : ";";
    if (operation == "reset") now = first;
    if (operation == "unset") now.reset();
    if (operation == "set") now = value;
    if (operation.ends_with("_append")) now = std::string(old).append(between).append(value);
    if (operation.ends_with("_prepend")) now = std::string(value).append(between).append(old);
  }
}

command command_of(const nlohmann::json& listed, const properties& all) {
  command made{listed.value("command", std::vector<std::string>())};
  if (all.contains("WORKING_DIRECTORY"))
    made.folder = all.at("WORKING_DIRECTORY").get<std::string>();
  for (const std::string& each : list_in(all, "ENVIRONMENT")) {
    const auto [name, value] = split_at('=', each);
    made.variables[name] = value;
  }
  modify(made, list_in(all, "ENVIRONMENT_MODIFICATION"));
  return made;
}

void add_test(const nlohmann::json& listed, cmake_build& build) {
  properties all;
  for (const nlohmann::json& each : listed.value("properties", nlohmann::json::array())) {
    all[each.at("name").get<std::string>()] = each.at("value");
  }
  test& one = build.tests.emplace_back(
      test{.name = listed.at("name").get<std::string>(),
           .command = command_of(listed, all),
           .rules = {flag_in(all, "WILL_FAIL"), patterns_in(all, "PASS_REGULAR_EXPRESSION"),
                     patterns_in(all, "FAIL_REGULAR_EXPRESSION"),
                     patterns_in(all, "SKIP_REGULAR_EXPRESSION")},
           .locks = list_in(all, "RESOURCE_LOCK"),
           .is_serial = flag_in(all, "RUN_SERIAL"),
           .fixtures = list_in(all, "FIXTURES_REQUIRED")});
  if (all.contains("SKIP_RETURN_CODE"))
    one.rules.skip_statuses = {all.at("SKIP_RETURN_CODE").get<int>()};
  const fixture_step step{one.command, list_in(all, "FIXTURES_SETUP"),
                          list_in(all, "FIXTURES_CLEANUP"), one.fixtures};
  if (flag_in(all, "DISABLED")) {
    one.skipped = "disabled";
  } else if (one.command.words.empty()) {
    rule_out(
        one,
        "its program was not found: build it, or name a configuration after --, as in -- -C Debug");
  } else if (!step.sets_up.empty() || !step.cleans_up.empty()) {
    build.steps.push_back(step);
    one.skipped = "part of a fixture";
  } else if (std::filesystem::path(one.command.words.front()).filename() == "tidypool") {
    one.skipped = "runs tidypool itself";
  }
  if (one.is_skipped()) one.command = {};
}

}  // namespace

cmake_build tests_of_build(const std::string& folder, const std::vector<std::string>& arguments) {
  if (std::error_code none; !std::filesystem::is_directory(folder, none)) {
    throw jsonl::input_error("--ctest: " + folder + " is not a folder");
  }
  command asking{{"ctest", "--show-only=json-v1"}, folder};
  asking.words.insert(asking.words.end(), arguments.begin(), arguments.end());
  const plain_ending answer = run_plainly(asking, std::chrono::minutes(10));
  // A script that discovers tests may print before it.
  const std::size_t start = answer.output.starts_with('{') ? 0 : answer.output.find("\n{\n");
  const nlohmann::json listed = nlohmann::json::parse(
      answer.output.substr(std::min(start, answer.output.size())), nullptr, false);
  if (!answer.succeeded || !listed.is_object()) {
    throw jsonl::input_error("ctest could not list the tests of " + folder + ":\n" + answer.errors);
  }
  cmake_build build;
  for (const nlohmann::json& each : listed.at("tests")) add_test(each, build);
  const auto anchor = [&](command& one) {
    one.folder = std::filesystem::absolute(folder) / one.folder;
  };
  for (test& one : build.tests) anchor(one.command);
  for (fixture_step& step : build.steps) anchor(step.command);
  if (build.tests.empty()) {
    throw jsonl::input_error("ctest lists no test in " + folder +
                             "; name the build folder of a project that has some");
  }
  return build;
}

fixtures::fixtures(std::vector<fixture_step> steps, std::vector<test>& tests)
    : steps_(std::move(steps)) {
  for (test& one : tests) {
    for (const std::string& fixture : one.fixtures) {
      if (!one.command.words.empty() && !is_ready(fixture))
        rule_out(one, "its fixture " + fixture + " could not be set up");
    }
  }
}

fixtures::~fixtures() {
  for (; !in_order_.empty(); in_order_.pop_back()) {
    for (const fixture_step& step : steps_) {
      const auto is_up = [&](const std::string& name) {
        return std::ranges::count(in_order_, name) != 0;
      };
      // A step that cleans up several waits for the last of them.
      if (std::ranges::count(step.cleans_up, in_order_.back()) != 0 &&
          std::ranges::count_if(step.cleans_up, is_up) == 1) {
        run_fixture(step.command);
      }
    }
  }
}

bool fixtures::is_ready(const std::string& fixture) {
  const auto [known, is_new] = ready_.try_emplace(fixture, true);
  if (!is_new) return known->second;
  for (const fixture_step& step : steps_) {
    if (std::ranges::count(step.sets_up, fixture) == 0) continue;
    if (!succeeded_.contains(&step)) {
      const bool can_run =
          std::ranges::all_of(step.needs, [&](auto& other) { return is_ready(other); });
      succeeded_[&step] = can_run && run_fixture(step.command);
    }
    known->second = known->second && succeeded_[&step];
  }
  in_order_.push_back(fixture);
  return known->second;
}

}  // namespace tidypool::suites
