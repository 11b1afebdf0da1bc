#pragma once

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "proptests/scheduler/runtime/shared_memory.hpp"
#include "proptests/scheduler/tests/expect.hpp"

namespace tidypool::scheduler {

using results = std::vector<long>;

inline const check::settings without_a_bound{.strategy = check::strategy::exhaustive,
                                             .preemptions = check::unbounded};

inline long error_of(long result) { return result < 0 ? -errno : result; }

/// The calls give under the scheduler what they give in a real process.
inline void expect_as_on_linux(const std::function<results()>& calls) {
  const auto real = make_shared_memory<fixed_list<long, 64>>();
  const pid_t child = fork();
  if (child == 0) real->append(calls()), _exit(0);
  int status = -1;
  ASSERT_EQ(waitpid(child, &status, 0), child);
  ASSERT_EQ(status, 0);
  const results wanted(real->view().begin(), real->view().end());
  expect_pass(
      [&] {
        const results ours = calls();
        if (ours == wanted) return;
        require(false, testing::PrintToString(ours) + " for " + testing::PrintToString(wanted));
      },
      {.schedules = 40, .early_timeouts = false});
}

inline sigset_t set_of(std::initializer_list<int> signals) {
  sigset_t set;
  sigemptyset(&set);
  for (const int one : signals) sigaddset(&set, one);
  return set;
}

inline void change_mask(int how, std::initializer_list<int> signals) {
  const sigset_t set = set_of(signals);
  pthread_sigmask(how, &set, nullptr);
}

inline void handle(int signal, void (*handler)(int), int flags = 0) {
  struct sigaction action{};
  action.sa_handler = handler;
  action.sa_flags = flags;
  sigaction(signal, &action, nullptr);
}

struct pipe_ends {
  pipe_ends() { require(pipe(ends) == 0); }
  long put() const { return error_of(write(ends[1], "x", 1)); }
  long take() const {
    char byte = 0;
    return error_of(read(ends[0], &byte, 1));
  }
  int ends[2] = {};
};

inline std::vector<std::string> unseen_in(const program& body, check::settings settings = {}) {
  settings.schedules = 20;
  const check::report report = check::explore(body, settings);
  EXPECT_TRUE(report.passed()) << report;
  return report.unseen;
}

}  // namespace tidypool::scheduler
