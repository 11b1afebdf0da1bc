#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <iostream>

#include "proptests/base/progress.hpp"
#include "proptests/base/text.hpp"
#include "proptests/command/command_line.hpp"
#include "proptests/command/output.hpp"
#include "proptests/command/overwrites.hpp"
#include "proptests/command/survival.hpp"
#include "proptests/pools/lockstep/shortage.hpp"
#include "proptests/scheduler/patching/patches.hpp"

namespace tidypool::command {
namespace {

bool wants_colour() {
  const char* const no_color = std::getenv("NO_COLOR");
  return text::is_terminal(STDOUT_FILENO) && (no_color == nullptr || *no_color == '\0');
}

void complain(const std::string& message) {
  std::cerr << "tidypool: " << text::printable_lines(message) << '\n';
}

bool written(const output_file& file) {
  try {
    write_output(file);
    return true;
  } catch (const input_error& error) {
    complain(error.what());
    return false;
  }
}

// Where this run's reports go.
struct report_paths {
  std::string subcommand_name, junit, page;
};

// So that nobody takes an older run's verdict for this one's.
void retract(const report_paths& paths, const std::string& why) {
  const outcome nothing{no_verdict(reports::reason::incomplete, why)};
  if (holds(paths.junit, file_format::junit)) {
    written({paths.junit, file_format::junit, as_junit(nothing, paths.subcommand_name)});
  }
  if (holds(paths.page, file_format::page)) {
    written({paths.page, file_format::page, as_plain_page(nothing)});
  }
}

exit_code carry_out(const invocation& call) {
  const description& about = call.chosen->about;
  const auto began = std::chrono::steady_clock::now();
  outcome result = call.chosen->action->run(call.shared);
  const std::chrono::duration<double> took = std::chrono::steady_clock::now() - began;
  if (about.seeded) result.fields.emplace("seed", call.shared.seed);
  result.seconds = took.count();
  if (!call.junit.empty())
    result.files.push_back({call.junit, file_format::junit, as_junit(result, about.name)});
  // This run may have nothing to draw, as when a search passes.
  if (std::ranges::count(result.files, file_format::page, &output_file::format) == 0 &&
      holds(call.page, file_format::page)) {
    result.files.push_back({call.page, file_format::page, as_plain_page(result)});
  }

  std::cout << (call.json ? as_json(result) : for_terminal(result.text, wants_colour()));
  bool is_whole = static_cast<bool>(std::cout.flush());
  if (!is_whole) complain("cannot write to standard output");
  for (const output_file& file : result.files) is_whole = written(file) && is_whole;
  for (const account& each : result.parts) {
    if (each.is_bad_input) complain(each.found.findings.front().what);
  }
  if (std::ranges::any_of(result.parts, &account::is_bad_input)) return exit_bad_input;
  if (result.found.verdict() == check::verdict::fail) return exit_fail;
  if (!is_whole) return exit_bad_input;
  if (!result.skipped.empty()) return exit_skipped;
  return result.found.passed() ? exit_pass : exit_undecided;
}

exit_code answer(const std::vector<std::string>& words) {
  report_paths paths{words.empty() ? "" : words[0], value_in(words, "--junit"),
                     value_in(words, "--html")};
  const auto give_up = [&](const std::string& why, exit_code code) {
    complain(why);
    retract(paths, why);
    return code;
  };
  try {
    exit_code code = exit_pass;
    const std::optional<std::string> lack = harness::shortage_in([&] {
      const auto call = parse_command_line(words);
      if (!call) return;
      paths = {call->chosen->about.name, call->junit, call->page};
      retract(paths, "the run did not finish");  // It may be killed.
      code = carry_out(*call);
    });
    return lack ? give_up("could not finish: " + *lack, exit_undecided) : code;
  } catch (const input_error& error) {
    return give_up(error.what(), exit_bad_input);
  } catch (const std::exception& error) {
    return give_up(std::string("could not finish: ") + error.what(), exit_undecided);
  }
}

}  // namespace
}  // namespace tidypool::command

int main(int argc, char** argv) {
  tidypool::scheduler::patching::leave_alone("libz3.");  // It is large, and in no schedule.
  tidypool::command::survive_closed_streams();
  tidypool::command::never_abort_for_memory();
  return tidypool::command::answer({argv + 1, argv + argc});
}
