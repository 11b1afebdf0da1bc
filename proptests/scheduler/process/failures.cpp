// The ways in which a program ends itself.

#include "proptests/scheduler/process/failures.hpp"

#include <cxxabi.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <typeinfo>

#include "proptests/scheduler/runtime/code_patch.hpp"
#include "proptests/scheduler/runtime/engine.hpp"
#include "proptests/scheduler/runtime/modules.hpp"
#include "proptests/scheduler/runtime/real.hpp"

// A sanitizer ends each report with this call, whose usual definition prints the line. A program
// may have its own. Where ours can be put in its place later, it gives way to that at the link.
#ifdef __x86_64__
#define TIDYPOOL_SUMMARY_HOOK TIDYPOOL_WEAK_HOOK
#else
#define TIDYPOOL_SUMMARY_HOOK TIDYPOOL_HOOK
#endif
// NOLINTBEGIN(bugprone-reserved-identifier)
TIDYPOOL_SUMMARY_HOOK __attribute__((alias("tidypool_on_summary"))) void
__sanitizer_report_error_summary(const char*);
extern "C" [[gnu::visibility("hidden")]] void tidypool_on_summary(const char*);
// NOLINTEND(bugprone-reserved-identifier)

namespace tidypool::scheduler {

// testing::Test::HasFatalFailure and HasNonfatalFailure, if the program has GoogleTest.
[[gnu::weak]] bool gtest_has_fatal_failure() __asm__("_ZN7testing4Test15HasFatalFailureEv");
[[gnu::weak]] bool gtest_has_other_failure() __asm__("_ZN7testing4Test18HasNonfatalFailureEv");

namespace {

/// For use while an exception is being handled.
std::string describe_exception() {
  const char* mangled = abi::__cxa_current_exception_type()->name();
  const char* type = abi::__cxa_demangle(mangled, nullptr, nullptr, nullptr);
  std::string message = std::string("uncaught ") + (type != nullptr ? type : mangled);
  try {
    throw;
  } catch (const std::exception& error) {
    message.append(": ").append(error.what());
  } catch (...) {  // NOLINT(bugprone-empty-catch): its type is all that can be said of it.
  }
  return message;
}

constinit std::terminate_handler usual_on_terminate = nullptr;

[[noreturn]] void on_terminate() {
  // How a child ends is for its parent to judge, as in a death test.
  if (engine::active == nullptr || family::is_follower()) usual_on_terminate(), std::abort();
  const entry in;
  if (std::current_exception()) in->fail("exception", describe_exception(), "throws here");
  if (std::uncaught_exceptions() > 0) {
    in->fail("exception", "std::terminate while an exception unwinds: a std::thread not joined?");
  }
  in->fail("crash", "std::terminate: a std::thread destroyed without a join?");
}

/// Registered last, so that it runs before the destructors of the parent's static variables.
void on_exit_call(int status, void*) {
  if (engine::active == nullptr) return;
  const entry in;
  if (family::is_follower()) {
    if (in->live().size() > 1) in->reach({.what = &ends_all});
    if (!in->settings().ends_in_exit) return;  // This was not the last handler.
    {
      const program_code out(in.self());  // It may have to wait for a pipe.
      std::fflush(nullptr);
    }
    in->family.exit_as_follower(status & 0xff);
  }
  if (!in->settings().ends_in_exit)
    in->fail("crash", "the body calls exit(" + std::to_string(status) + ")");
  // Other threads run on until the process ends, and may meet what its destructors have left.
  if ((status & 0xff) == 0 && in->live().size() > 1) in->reach({.what = &ends_all});
  std::fflush(nullptr);
  if ((status & 0xff) == 0) in->finish();
  in->log().is_unexplained = true;
  in->fail("exit_status", "the program exits with status " + std::to_string(status & 0xff),
           "calls exit here");
}

void on_fatal_signal(int signal, siginfo_t* cause, void* context) {
  const entry in;
  if (in && in->signals.handle_fault(*cause, context)) return;
  TIDYPOOL_REAL(signal)(signal, SIG_DFL);
  if (engine::active != nullptr) {
    if (in->trace.is_on()) in->trace.on_crash();
    in->family.before_dying_of(signal);
  }
  signal_table::die_of(signal);
}

void take_fatal_signals() {
  struct sigaction action{};
  action.sa_sigaction = on_fatal_signal;
  action.sa_flags = SA_SIGINFO | SA_NODEFER | SA_ONSTACK;
  constexpr std::size_t size = 256 << 10;
  const stack_t spare{map_untracked(size), 0, size};  // The thread's own may have overflowed.
  sigaltstack(&spare, nullptr);
  for (const int fatal : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP}) {
    sigaction(fatal, &action, nullptr);
  }
}

/// The definition that has won may be the program's own, or a static runtime's.
void take_over_summaries() {
  const void* volatile const winner = reinterpret_cast<void*>(__sanitizer_report_error_summary);
  const void* const own = reinterpret_cast<void*>(tidypool_on_summary);
  if (winner != own && has_room_for_a_jump(winner)) redirect(winner, own);
}

}  // namespace

void catch_failures() {
  const rlimit no_core_file{};
  setrlimit(RLIMIT_CORE, &no_core_file);
  sanitizer::reports_failures() ? take_over_summaries() : take_fatal_signals();
  usual_on_terminate = std::set_terminate(on_terminate);
  on_exit(on_exit_call, nullptr);
}

bool gtest_has_failed() {
  return gtest_has_fatal_failure != nullptr && gtest_has_other_failure != nullptr &&
         (gtest_has_fatal_failure() || gtest_has_other_failure());
}

// Unless it is asked to, g++'s UBSan makes no summary and goes on.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
TIDYPOOL_WEAK_HOOK const char* __ubsan_default_options() { return "print_summary=1"; }

// ThreadSanitizer calls this after the summary, so the process gets here only if that was not
// heard. NOLINTNEXTLINE(bugprone-reserved-identifier)
TIDYPOOL_HOOK void __tsan_on_report(const void*) {
  if (engine::active != nullptr) tidypool_on_summary("ThreadSanitizer has made a report");
}

extern "C" void tidypool_on_summary(const char* summary) {
  // The sanitizer holds its locks, so this must not allocate, nor call what it intercepts.
  std::string_view finding = summary;
  if (engine::active == nullptr) {
    real_syscall(SYS_write, STDERR_FILENO, word(summary), std::ssize(finding));
    real_syscall(SYS_write, STDERR_FILENO, word("\n"), 1);
    return;
  }
  constexpr std::string_view heading = "SUMMARY: ";
  if (finding.starts_with(heading)) finding.remove_prefix(heading.size());
  run_log& log = engine::active->log();
  log.add_broken("crash");
  log.by_sanitizer = true;
  log.conclude(ending::failed, finding);
  engine::active->family.share_verdict();
  end_process();
}

}  // namespace tidypool::scheduler
