// The verdict is given inside the schedule, so that replaying and shrinking need not know of it.

#include "proptests/scheduler/preload/pass_rules.hpp"

#include <fcntl.h>
#include <regex.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "proptests/scheduler/runtime/engine.hpp"
#include "proptests/scheduler/runtime/real.hpp"

namespace tidypool::scheduler {
namespace {

/// The program may close or redirect its own, so this is a copy.
constinit long captured_output = -1;

// These calls are no steps, so a token means the same with rules and without.
void capture_output() {
  constexpr int out_of_the_way = 512;
  process_is_spent = true;
  struct stat file{};
  real_syscall(SYS_fstat, STDOUT_FILENO, word(&file));
  if (!S_ISREG(file.st_mode)) {  // Or else a replay is keeping it for the report.
    const long fresh = real_syscall(SYS_memfd_create, word("output"));
    for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) real_syscall(SYS_dup3, fresh, stream);
    real_syscall(SYS_close, fresh);
  }
  captured_output = real_syscall(SYS_fcntl, STDOUT_FILENO, F_DUPFD_CLOEXEC, out_of_the_way);
}

std::string output_so_far() {
  if (captured_output < 0) return "";
  std::fflush(nullptr);
  std::string all(std::max(real_syscall(SYS_lseek, captured_output, 0, SEEK_END), 0L), '\0');
  real_syscall(SYS_pread64, captured_output, word(all.data()), std::ssize(all), 0);
  std::erase(all, '\0');
  return all;
}

bool any_matches(const std::vector<std::string>& patterns, const std::string& output,
                 int flags = 0) {
  return std::ranges::any_of(patterns, [&](const std::string& pattern) {
    regex_t compiled;
    if (regcomp(&compiled, pattern.c_str(), REG_EXTENDED | REG_NOSUB | flags) != 0) return false;
    const bool matches = regexec(&compiled, output.c_str(), 0, nullptr, 0) == 0;
    regfree(&compiled);
    return matches;
  });
}

/// Returns whether the test has passed or is skipped. A failure that the status does not show ends
/// the schedule here.
bool is_excused(const pass_rules& rules, int status) {
  const entry in;
  const std::string output = output_so_far();
  if (std::ranges::count(rules.skip_statuses, status) != 0 ||
      any_matches(rules.skip_patterns, output) ||
      (status == 0 && any_matches(rules.skip_lines, output, REG_NEWLINE))) {
    in->log().marks |= skipped_itself;
    return true;
  }
  const bool is_forbidden = any_matches(rules.fail_patterns, output);
  const bool is_wanted =
      rules.pass_patterns.empty() ? status == 0 : any_matches(rules.pass_patterns, output);
  if ((is_wanted && !is_forbidden) != rules.will_fail) return true;
  if (status != 0 && !rules.will_fail) return false;
  in->fail("exit_status",
           rules.will_fail ? "the test succeeds, and has WILL_FAIL"
           : is_forbidden  ? "the output matches the test's FAIL_REGULAR_EXPRESSION"
                           : "the output does not match the test's PASS_REGULAR_EXPRESSION",
           {});
}

void apply_rules(int status, void* rules) {
  if (engine::active == nullptr || family::is_follower()) return;  // As in a death test's child.
  // glibc goes on with the handlers that are left, and gives them the new status.
  if (is_excused(*static_cast<pass_rules*>(rules), status & 0xff) && status != 0) std::exit(0);
}

}  // namespace

void judge_at_exit(const pass_rules& rules) {
  const bool reads_output = !rules.pass_patterns.empty() || !rules.fail_patterns.empty() ||
                            !rules.skip_patterns.empty() || !rules.skip_lines.empty();
  if (!reads_output && !rules.will_fail && rules.skip_statuses.empty()) return;
  const entry in;
  if (reads_output) capture_output();
  on_exit(apply_rules, const_cast<pass_rules*>(&rules));
}

}  // namespace tidypool::scheduler
