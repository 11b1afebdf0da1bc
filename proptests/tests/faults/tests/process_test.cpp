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

}  // namespace

TEST(ProcessExit, AStaticPoolRunsItsQueue) {
  EXPECT_EXIT(exit_with_tasks_queued(), ::testing::ExitedWithCode(0), "100 ran");
}

TEST(ProcessExit, AForkedChildLeavesThePoolAlone) {
  EXPECT_EXIT(exit_as_a_forked_child_does(), ::testing::ExitedWithCode(0), "");
}

}  // namespace tidypool::test
