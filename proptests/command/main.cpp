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

namespace tidypool::command {
namespace {

enum exit_code { exit_pass = 0, exit_fail = 1, exit_bad_input = 2, exit_undecided = 3 };

bool wants_colour() {
  const char* const no_color = std::getenv("NO_COLOR");
  return text::is_terminal(STDOUT_FILENO) && (no_color == nullptr || *no_color == '\0');
}

void complain(const std::string& message) {
  std::cerr << "tidypool: " << text::printable_lines(message) << '\n';
}

bool written(const std::string& path, std::string_view content) {
  try {
    write_file(path, content);
    return true;
  } catch (const input_error& error) {
    complain(error.what());
    return false;
  }
}

// So that nobody takes an older run's verdict for this one's.
void retract_junit(const std::vector<std::string>& words, const std::string& why) {
  const std::string path = older_junit(words);
  if (!path.empty())
    written(path, as_junit({{.report = {.text = why}, .is_error = true}}, words[0]));
}

exit_code carry_out(const invocation& call) {
  const description& about = call.chosen->about;
  const auto began = std::chrono::steady_clock::now();
  outcome result = call.chosen->action->run(call.shared);
  const std::chrono::duration<double> took = std::chrono::steady_clock::now() - began;
  if (about.seeded) result.fields.emplace("seed", call.shared.seed);
  if (result.suites.empty()) result.suites.push_back({result.subject, result.report, took.count()});
  if (!call.junit.empty())
    result.files.emplace_back(call.junit, as_junit(result.suites, about.name));

  std::cout << (call.json ? as_json(result) : as_text(result.report, wants_colour()));
  bool is_whole = static_cast<bool>(std::cout.flush());
  if (!is_whole) complain("cannot write to standard output");
  for (const auto& [path, content] : result.files) is_whole = written(path, content) && is_whole;
  for (const suite& each : result.suites) {
    if (each.is_error) complain(each.report.text);
  }
  if (std::ranges::any_of(result.suites, &suite::is_error)) return exit_bad_input;
  if (result.report.verdict == check::verdict::fail) return exit_fail;
  if (!is_whole) return exit_bad_input;
  return result.report.passed() ? exit_pass : exit_undecided;
}

}  // namespace
}  // namespace tidypool::command

int main(int argc, char** argv) {
  using namespace tidypool::command;
  const std::vector<std::string> words(argv + 1, argv + argc);
  const auto give_up = [&](const std::string& why, exit_code code) {
    complain(why);
    retract_junit(words, why);
    return code;
  };
  try {
    const auto call = parse_command_line(words);
    if (!call) return exit_pass;
    retract_junit(words, "the run did not finish");  // It may be killed.
    return carry_out(*call);
  } catch (const input_error& error) {
    return give_up(error.what(), exit_bad_input);
  } catch (const std::exception& error) {  // Out of memory or threads, say: there is no verdict.
    return give_up(std::string("could not finish: ") + error.what(), exit_undecided);
  }
}
