#include <unistd.h>

#include <cstdlib>
#include <iostream>

#include "proptests/command/command_line.hpp"
#include "proptests/command/output.hpp"
#include "proptests/report/progress.hpp"
#include "proptests/report/text.hpp"

namespace tidypool::command {
namespace {

enum exit_code { exit_pass = 0, exit_fail = 1, exit_bad_input = 2, exit_undecided = 3 };

bool wants_colour() {
  const char* const no_color = std::getenv("NO_COLOR");
  return text::is_terminal(STDOUT_FILENO) && (no_color == nullptr || *no_color == '\0');
}

exit_code carry_out(const invocation& call) {
  const description& about = call.chosen->about;
  outcome result = call.chosen->action->run(call.shared);
  if (about.seeded) result.fields["seed"] = call.shared.seed;
  std::cout << (call.json ? as_json(result) : as_text(result.report, wants_colour()));
  if (!std::cout.flush()) throw input_error("cannot write to standard output");
  if (!call.junit.empty()) write_file(call.junit, as_junit(result.report, about.name));
  if (result.report.passed()) return exit_pass;
  return result.report.verdict == check::verdict::fail ? exit_fail : exit_undecided;
}

exit_code complain(const std::string& message, exit_code code) {
  std::cerr << "tidypool: " << text::printable_lines(message) << '\n';
  return code;
}

}  // namespace
}  // namespace tidypool::command

int main(int argc, char** argv) {
  using namespace tidypool::command;
  try {
    const auto call = parse_command_line({argv + 1, argv + argc});
    return call ? carry_out(*call) : exit_pass;
  } catch (const input_error& error) {
    return complain(error.what(), exit_bad_input);
  } catch (const std::exception& error) {  // Out of memory or threads, say: there is no verdict.
    return complain(std::string("could not finish: ") + error.what(), exit_undecided);
  }
}
