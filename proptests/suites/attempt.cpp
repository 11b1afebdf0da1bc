#include "proptests/suites/attempt.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <system_error>
#include <utility>

#include "proptests/base/interrupts.hpp"
#include "proptests/base/jsonl/input_error.hpp"
#include "proptests/base/packing.hpp"
#include "proptests/suites/launch.hpp"
#include "proptests/suites/plain_run.hpp"

namespace tidypool::suites {
namespace {

// Whether Rust's harness starts a thread depends on its version and on the number of cores. When it
// is allowed two, it always does.
bool has_own_threads(const test& one, check::settings how, const reports::result& found) {
  if (!one.has_harness_thread || !found.passed() || found.threads != 2) return true;
  setenv("RUST_TEST_THREADS", "2", 1);
  const reports::result again = search_program(one.command.words, how);
  return !again.passed() || again.threads > 2;
}

attempt::ending search_here(const test& one, check::settings how, bool is_first) {
  scheduler::pass_rules rules = one.rules;
  if (!is_first) rules.skip_lines.clear();
  if (!is_first && !rules.change_failures()) rules.skip_patterns.clear();
  try {
    enter(one.command);
    const reports::result found = search_program(one.command.words, how, rules);
    return {found, how.step_limit, !is_first || has_own_threads(one, how, found)};
  } catch (const jsonl::input_error& error) {
    return {reports::undecided(reports::reason::unsupported, error.what())};
  } catch (const std::exception& error) {
    return {reports::undecided(reports::reason::resources, error.what())};
  }
}

[[noreturn]] void answer_on(int descriptor, const attempt::ending& ended) {
  std::string bytes;
  packing::put(bytes, packed(ended.found));
  packing::put(bytes, ended.step_limit);
  packing::put(bytes, ended.has_own_threads);
  std::FILE* const pipe = fdopen(descriptor, "w");
  _exit(pipe != nullptr && std::fwrite(bytes.data(), bytes.size(), 1, pipe) == 1 &&
                std::fflush(pipe) == 0
            ? 0
            : 1);
}

}  // namespace

attempt::attempt(const test& one, const check::settings& how, bool is_first) {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) throw std::system_error(errno, std::generic_category(), "pipe");
  const pid_t parent = getpid();
  process_ = fork();
  if (process_ == 0) {
    const reports::interrupt_catcher catcher;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent) _exit(1);
    setpgid(0, 0);  // A test may signal its whole group.
    dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDERR_FILENO);
    answer_on(ends[1], search_here(one, how, is_first));
  }
  const int error = errno;
  close(ends[1]);
  answer_ = ends[0];
  if (process_ > 0) return;
  close(answer_);
  throw std::system_error(error, std::generic_category(), "fork");
}

attempt::~attempt() {
  close(answer_);
  if (process_ == 0) return;
  kill(process_, SIGKILL);
  waitpid(process_, nullptr, 0);
}

std::optional<attempt::ending> attempt::take() {
  char piece[1 << 16];
  const ssize_t size = read(answer_, piece, sizeof piece);
  if (size > 0) bytes_.append(piece, size);
  if (size != 0) return std::nullopt;
  int status = 0;
  waitpid(std::exchange(process_, 0), &status, 0);
  if (status != 0 || bytes_.empty()) {
    if (was_interrupted_) return ending{{.findings = {reports::interrupted_after(0)}}};
    return ending{reports::undecided(reports::reason::resources, "its search was killed")};
  }
  std::string_view rest = bytes_;
  return ending{reports::unpacked_result(packing::take<std::string>(rest)),
                packing::take<std::uint64_t>(rest), packing::take<bool>(rest)};
}

void attempt::interrupt() {
  if (!std::exchange(was_interrupted_, true)) kill(process_, SIGTERM);
}

}  // namespace tidypool::suites
