// The inside of a child process.

#include <cxxabi.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <typeinfo>

#include "proptests/scheduler/driver/child.hpp"
#include "proptests/scheduler/engine/engine.hpp"
#include "proptests/scheduler/engine/real.hpp"

namespace tidypool::scheduler {

// testing::Test::HasFatalFailure and HasNonfatalFailure, if the program has GoogleTest.
[[gnu::weak]] bool gtest_has_fatal_failure() __asm__("_ZN7testing4Test15HasFatalFailureEv");
[[gnu::weak]] bool gtest_has_other_failure() __asm__("_ZN7testing4Test18HasNonfatalFailureEv");

namespace {

/// An EXPECT that fails in a body is recorded in the child alone, and would let the test pass.
bool gtest_has_failed() {
  return gtest_has_fatal_failure != nullptr && gtest_has_other_failure != nullptr &&
         (gtest_has_fatal_failure() || gtest_has_other_failure());
}

/// For use while an exception is being handled.
[[noreturn]] void fail_with_exception() {
  const entry in;
  const char* mangled = abi::__cxa_current_exception_type()->name();
  const char* type = abi::__cxa_demangle(mangled, nullptr, nullptr, nullptr);
  std::string message = std::string("uncaught ") + (type != nullptr ? type : mangled);
  try {
    throw;
  } catch (const std::exception& error) {
    message.append(": ").append(error.what());
  } catch (...) {  // NOLINT(bugprone-empty-catch): its type is all that can be said of it.
  }
  in->fail("exception", message);
}

[[noreturn]] void on_terminate() {
  if (std::current_exception()) fail_with_exception();
  const entry in;
  if (std::uncaught_exceptions() > 0) {
    in->fail("exception", "std::terminate while an exception unwinds: a std::thread not joined?");
  }
  in->fail("crash", "std::terminate: a std::thread destroyed without a join?");
}

/// Registered last, so that it runs before the destructors of the parent's static variables.
void on_exit_call(int status, void*) {
  const entry in;
  in->fail("crash", "the body calls exit(" + std::to_string(status) + ")");
}

struct assignment {
  const job& work;
  variant program;
  bool watch_gtest;
};

void* run_body(void* argument) {
  const auto& [work, program, watch_gtest] = *static_cast<const assignment*>(argument);
  try {
    work.body(program);
  } catch (const thread_exit&) {
    throw;
  } catch (...) {
    fail_with_exception();
  }
  const entry in;
  if (watch_gtest && gtest_has_failed()) in->fail("assertion", "a GoogleTest assertion has failed");
  return nullptr;
}

void run_schedules(const errand& task, ledger& record, bool debugging) {
  sanitizer::look_away();
  const std::unique_ptr<chooser> strategy = task.strategy(record);
  const engine::setup setup{
      .step_limit = task.settings.step_limit,
      .fibers = !debugging && task.settings.thread_switch == check::thread_switch::fibers,
      .reporting = task.reporting,
      .debugging = debugging};
  // Never destroyed, since threads stay asleep inside it.
  engine& scheduler = *new engine(setup, *strategy, record);
  assignment next{task.work, task.work.first, !gtest_has_failed()};
  while (record.end == ending::none) {
    const std::optional<std::uint64_t> index = strategy->begin();
    if (!index) break;
    const std::uint64_t period = task.work.schedules_per_variant;
    next.program.number = task.work.first.number + (period == 0 ? 0 : *index / period);
    record.index = *index;
    record.variant = next.program.number;
    __atomic_store_n(&record.schedules, record.schedules + 1, __ATOMIC_RELAXED);
    scheduler.run(run_body, &next);
  }
  if (record.end == ending::none) record.end = ending::sampled;
  sanitizer::look();
}

void mute() {
  const int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
  dup2(nowhere, STDOUT_FILENO);
  dup2(nowhere, STDERR_FILENO);
}

}  // namespace

void run_as_child(const errand& task, ledger& record) {
  if (task.muted) mute();
  const rlimit no_core_file{};
  setrlimit(RLIMIT_CORE, &no_core_file);
  if (!sanitizer::present()) {  // A test framework's handlers would carry on as if in the parent.
    for (const int fatal : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT}) std::signal(fatal, SIG_DFL);
  }
  std::set_terminate(on_terminate);
  on_exit(on_exit_call, nullptr);
  try {
    run_schedules(task, record, false);
  } catch (const std::exception& error) {
    record.message.append(std::string("the search itself failed: ") + error.what());
    record.end = ending::undecided;
  }
  std::fflush(stdout);
  end_process();
}

void run_for_debugger(const errand& task) {
  run_schedules(task, *make_shared_memory<ledger>(), true);
  engine::active = nullptr;
}

// Every sanitizer ends a report with this call, whose usual definition prints the line.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
TIDYPOOL_HOOK void __sanitizer_report_error_summary(const char* summary) {
  // The sanitizer holds its locks, so this must not allocate, nor call what it intercepts.
  std::string_view finding = summary;
  TIDYPOOL_REAL(syscall)(SYS_write, STDERR_FILENO, finding.data(), finding.size());
  TIDYPOOL_REAL(syscall)(SYS_write, STDERR_FILENO, "\n", 1);
  if (engine::active == nullptr) return;
  constexpr std::string_view heading = "SUMMARY: ";
  if (finding.starts_with(heading)) finding.remove_prefix(heading.size());
  ledger& record = engine::active->record();
  record.broken.append(std::string_view("crash"));
  record.message.append(finding);
  record.by_sanitizer = true;
  record.end = ending::failed;
  end_process();
}

}  // namespace tidypool::scheduler
