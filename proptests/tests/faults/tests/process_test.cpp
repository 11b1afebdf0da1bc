// Faults at exit and fork. Each test runs in a process of its own.
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>

#include "core/tests/gates.hpp"

namespace tidypool::test {
namespace {

void exit_with_tasks_queued() {
  static std::atomic<int> ran = 0;
  static gate exiting;
  std::atexit([] { std::fprintf(stderr, "%d ran", ran.load()); });  // After the pool's destructor.
  static thread_pool pool({.core_size = 1, .on_shutdown = [] { exiting.open(); }});
  pool.execute(exiting.as_task());
  for (int i = 0; i < 100; ++i) pool.execute([] { ++ran; });
  std::exit(0);
}

// A child that began to shut the pool down would wait for threads that it does not have.
void exit_as_a_forked_child_does() {
  static const pid_t parent = getpid();
  // A leak checker would miss the threads too, so the child leaves before one runs.
  std::atexit([] {
    if (getpid() != parent) std::_Exit(0);
  });
  static thread_pool pool({.core_size = 2, .on_shutdown = [] {
                             if (getpid() != parent) std::_Exit(1);
                           }});
  pool.prestart_all();
  pool.submit(nothing).get();
  const pid_t child = fork();
  if (child == 0) std::exit(0);
  int status = -1;
  waitpid(child, &status, 0);
  pool.submit(nothing).get();
  std::exit(status == 0 ? 0 : 1);
}

// The wait status of a forked child that returns `status()`.
int in_a_child(const std::function<int()>& status) {
  const pid_t child = fork();
  if (child == 0) std::_Exit(status());
  int found = -1;
  waitpid(child, &found, 0);
  return found;
}

bool blames_the_fork(const std::function<void()>& call) {
  try {
    call();
  } catch (const std::logic_error& error) {
    return std::string_view(error.what()).find("forked") != std::string_view::npos;
  }
  return false;
}

}  // namespace

TEST(ProcessExit, AStaticPoolRunsItsQueue) {
  EXPECT_EXIT(exit_with_tasks_queued(), ::testing::ExitedWithCode(0), "100 ran");
}

TEST(ProcessExit, AForkedChildLeavesThePoolAlone) {
  EXPECT_EXIT(exit_as_a_forked_child_does(), ::testing::ExitedWithCode(0), "");
}

TEST(Fork, AChildIsRefusedByAPoolThatHadThreads) {
  gate busy;
  thread_pool pool({.core_size = 1});
  pool.execute(busy.as_task());
  pool.execute(nothing);  // The queue has memory, so the next submit would take the shortcut.
  busy.await_arrivals(1);
  const auto wrong_answers = [&] {
    const bool refused = blames_the_fork([&] { pool.execute(nothing); }) &&
                         blames_the_fork([&] { pool.try_execute(nothing); }) &&
                         blames_the_fork([&] { pool.submit(nothing); }) &&
                         blames_the_fork([&] { pool.wait_idle(); });
    return refused && pool.shutdown_now().empty() ? 0 : 1;
  };
  EXPECT_EQ(in_a_child(wrong_answers), 0);
  EXPECT_EQ(in_a_child([&] { return in_a_child(wrong_answers) == 0 ? 0 : 1; }), 0);
  busy.open();
  pool.submit(nothing).get();
}

TEST(Fork, AChildMayUseAPoolThatHadNone) {
  const auto daemonize = [] {
    thread_pool pool({.core_size = 1});
    const auto use_twice = [&] {
      for (int i = 0; i < 2; ++i) pool.submit(nothing).get();
    };
    std::_Exit(in_a_child([&] { return blames_the_fork(use_twice) ? 1 : 0; }) == 0 ? 0 : 1);
  };
  GTEST_FLAG_SET(death_test_style, "threadsafe");  // A sanitizer wants a parent with one thread.
  EXPECT_EXIT(daemonize(), ::testing::ExitedWithCode(0), "");
}

}  // namespace tidypool::test
