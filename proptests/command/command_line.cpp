// The only file that includes CLI11, which is slow to compile.
#include "proptests/command/command_line.hpp"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <iostream>

#include "proptests/base/text.hpp"
#include "proptests/command/overwrites.hpp"
#include "proptests/pools/program/contract.hpp"
#include "proptests/scheduler/search.hpp"

namespace tidypool::command {
namespace {

constexpr const char* introduction =
    R"(Finds hangs, races and shutdown bugs in threaded programs, and holds thread pools to the
promises of a proved model.

What you have, and what to run on it:
  The tests of a CMake build             tidypool run --ctest build --time 600
  A test program in C, C++ or Rust       tidypool run --each -- ./my_tests
  Any threaded program                   tidypool run -- ./my_program
  A log of what an executor did          tidypool check run.jsonl
  An executor behind a driver            tidypool conform -- ./my-driver
                                         tidypool stress -- ./my-driver
  A failure that conform saved           tidypool replay failure.jsonl -- ./my-driver
  Nothing yet, and want to see a report  tidypool explore --subject no_drain
  Doubts about tidypool's own pool       tidypool verify
)";

// CLI11 would read "-1" as a huge number, and "010" as eight.
std::uint64_t whole_number(const argument& spec, const std::string& word) {
  std::uint64_t number = 0;
  if (!text::read_number(word, number) || number < spec.least) {
    throw CLI::ValidationError(spec.name, "expected a whole number, at least " +
                                              std::to_string(spec.least) + ", found " + word);
  }
  return number;
}

CLI::Option* add_target(CLI::App& app, const argument& spec, bool& target) {
  return app.add_flag(spec.name, target, spec.help);
}

CLI::Option* add_target(CLI::App& app, const argument& spec, std::uint64_t& target) {
  const auto store = [spec, &target](const std::string& word) {
    target = whole_number(spec, word);
  };
  CLI::Option* const option = app.add_option_function<std::string>(spec.name, store, spec.help);
  return option->type_name("N")->default_str(target > 0 ? std::to_string(target) : "");
}

CLI::Option* add_target(CLI::App& app, const argument& spec, std::vector<std::string>& target) {
  CLI::Option* const option = app.add_option(spec.name, target, spec.help)->type_name("");
  // One value for each use, so that `--ignore fifo FILE` leaves FILE alone.
  return option->get_positional() ? option : option->allow_extra_args(false)->delimiter(',');
}

template <class Value>
CLI::Option* add_target(CLI::App& app, const argument& spec, Value& target) {
  return app.add_option(spec.name, target, spec.help)->capture_default_str()->type_name("");
}

void add_argument(CLI::App& app, const argument& spec) {
  CLI::Option* const option =
      std::visit([&](auto* target) { return add_target(app, spec, *target); }, spec.target);
  option->required(spec.required);
  if (!spec.placeholder.empty()) option->type_name(spec.placeholder);
  if (!spec.choices.empty()) option->check(CLI::IsMember(spec.choices).description(""));
}

std::vector<argument> arguments_of(const entry& command, invocation& call) {
  std::vector<argument> all = command.action->arguments();
  if (command.about.seeded) {
    all.push_back({"--seed", &call.shared.seed, "The same seed gives the same run"});
  }
  if (command.about.judges) {
    const bool runs_any = command.about.runs_any_program;
    std::vector<std::string> names =
        runs_any ? std::vector<std::string>() : harness::all_promises();
    if (command.about.has_schedules) {
      names.insert(names.end(), scheduler::waivable_failures.begin(),
                   scheduler::waivable_failures.end());
    }
    all.push_back({.name = "--ignore",
                   .target = &call.shared.ignore,
                   .help = runs_any ? "Go on past " + text::joined(names, " or ")
                                    : "Waive a promise; may be repeated",
                   .placeholder = "NAME",
                   .choices = names});
    all.push_back({"--json", &call.json, "Print one JSON object in place of the text"});
    all.push_back(output_option("--junit", file_format::junit, call.junit,
                                "Also write the verdicts as JUnit XML"));
  }
  return all;
}

std::string footer_of(const description& about) {
  std::string footer = "Example:\n  " + CLI::detail::find_and_replace(about.example, "\n", "\n  ");
  if (!about.takes_driver) return footer;
  return "All that follows -- is " +
         std::string(about.runs_any_program ? "the program" : "the driver") +
         "'s command, run as given, with no shell.\n\n" + footer;
}

}  // namespace

std::optional<invocation> parse_command_line(std::vector<std::string> words) {
  invocation call;
  const auto dashes = std::ranges::find(words, "--");
  const bool has_dashes = dashes != words.end();
  if (has_dashes) call.shared.driver.assign(dashes + 1, words.end());
  words.erase(dashes, words.end());

  CLI::App app(introduction, "tidypool");
  app.set_version_flag("--version", "tidypool " TIDYPOOL_VERSION);
  app.require_subcommand(0, 1);
  app.footer(
      "`tidypool SUBCOMMAND --help` lists its options, with an example.\n"
      "Exit codes: 0 pass, 1 fail, 2 wrong usage or unreadable input, 3 undecided.");
  std::ranges::sort(registry(), {}, [](const entry& command) { return command.about.name; });
  for (const entry& command : registry()) {
    CLI::App& parser = *app.add_subcommand(command.about.name, command.about.summary);
    parser.footer(footer_of(command.about));
    parser.callback([&] { call.chosen = &command; });
    for (const argument& spec : arguments_of(command, call)) add_argument(parser, spec);
  }

  try {
    std::ranges::reverse(words);  // As CLI11 wants them.
    app.parse(words);
  } catch (const CLI::CallForVersion& version) {
    std::cout << version.what() << '\n';
    return std::nullopt;
  } catch (const CLI::Success& request) {
    app.exit(request);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw input_error(std::string(error.what()) + "\nRun with --help for the usage.");
  }
  if (call.chosen == nullptr) throw input_error("name a subcommand\n\n" + app.help());
  if (has_dashes && !call.chosen->about.takes_driver) {
    throw input_error(call.chosen->about.name + " takes no driver after --");
  }
  if (has_dashes && call.shared.driver.empty() && !call.chosen->about.runs_any_program)
    throw input_error("no driver follows --");
  const std::vector<argument> arguments = arguments_of(*call.chosen, call);
  for (const argument& spec : arguments) {
    if (app.get_subcommand(call.chosen->about.name)->count(spec.name) > 0)
      call.shared.given.insert(spec.name);
    if (spec.writes == file_format::page) call.page = *std::get<std::string*>(spec.target);
  }
  refuse_overwrites(arguments, call.shared.driver);
  return call;
}

}  // namespace tidypool::command
