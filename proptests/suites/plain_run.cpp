#include "proptests/suites/plain_run.hpp"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <cstring>

#include "proptests/base/interrupts.hpp"
#include "proptests/base/jsonl/input_error.hpp"
#include "proptests/base/text.hpp"
#include "proptests/base/time_budget.hpp"
#include "proptests/pools/lockstep/process_tree.hpp"
#include "proptests/scheduler/process/memory_file.hpp"

namespace tidypool::suites {
namespace {

constexpr useconds_t between_looks = 2'000;

bool tries_to_enter(const command& what) {
  for (const auto& [name, value] : what.variables) {
    value ? setenv(name.c_str(), value->c_str(), 1) : unsetenv(name.c_str());
  }
  return what.folder.empty() || chdir(what.folder.c_str()) == 0;
}

/// If it returns, errno says why.
void execute(command what, int output, int errors) {
  dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  dup2(output, STDOUT_FILENO);
  dup2(errors, STDERR_FILENO);
  std::vector<char*> arguments(what.words.size() + 1);
  std::ranges::transform(what.words, arguments.begin(), [](auto& word) { return word.data(); });
  if (tries_to_enter(what)) execvp(what.words.front().c_str(), arguments.data());
}

}  // namespace

void enter(const command& what) {
  if (!tries_to_enter(what)) throw jsonl::input_error(what.folder + ": " + std::strerror(errno));
}

plain_ending run_plainly(const command& what, std::chrono::seconds limit) {
  constexpr std::size_t most_output = 256 << 20, most_errors = 2'000;
  const scheduler::memory_file output, errors;
  const auto refuse = [&](const std::string& why) {
    throw jsonl::input_error(text::for_shell(what.words) + ": " + why);
  };
  harness::process_tree tree([&] { execute(what, output.descriptor, errors.descriptor); });
  const reports::time_budget time(limit);
  while (!tree.ended()) {
    if (reports::interrupted() != 0) throw std::runtime_error("it was interrupted");
    if (time.is_spent()) refuse("it did not end within " + std::to_string(limit.count()) + " s");
    if (output.size() > most_output) refuse("it printed more than 256 MiB");
    usleep(between_looks);
  }
  const auto [exec_error, status] = tree.wait();
  if (exec_error != 0) refuse(std::strerror(exec_error));
  return {status == 0, output.last_bytes(most_output), errors.last_bytes(most_errors)};
}

bool run_fixture(const command& what) {
  const int interrupt_before = reports::interrupted();  // A clean-up runs after one too.
  const pid_t child = fork();
  if (child == 0) {
    const int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    execute(what, nowhere, nowhere);
    _exit(EXIT_FAILURE);
  }
  int status = -1;
  while (child > 0 && waitpid(child, &status, WNOHANG) == 0) {
    if (reports::interrupted() != interrupt_before) kill(child, SIGKILL);
    usleep(between_looks);
  }
  return status == 0;
}

}  // namespace tidypool::suites
