#include "proptests/command/survival.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <exception>
#include <new>

#include "proptests/command/subcommand.hpp"

namespace tidypool::command {
namespace {

thread_local bool ran_out_of_memory = false;
std::terminate_handler usual_terminate = nullptr;

}  // namespace

void survive_closed_streams() {
  // Each closed one is filled, or the next file that is opened would take its place.
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);
  }
  // A handler, since the programs that the command runs would inherit SIG_IGN.
  for (const int signal : {SIGPIPE, SIGXFSZ}) {
    if (std::signal(signal, [](int) {}) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
  // Poco blocks it as it loads, and they would inherit that too.
  sigset_t broken_pipe;
  sigemptyset(&broken_pipe);
  sigaddset(&broken_pipe, SIGPIPE);
  sigprocmask(SIG_UNBLOCK, &broken_pipe, nullptr);
}

void never_abort_for_memory() {
  std::set_new_handler([] {
    ran_out_of_memory = true;
    throw std::bad_alloc();
  });
  usual_terminate = std::set_terminate([] {
    if (!ran_out_of_memory) usual_terminate();
    std::fputs("tidypool: could not finish: out of memory\n", stderr);
    _exit(exit_undecided);
  });
}

}  // namespace tidypool::command
