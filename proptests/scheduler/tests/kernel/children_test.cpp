// The children of a fork. Those that exec are followed only under `run`.

#include <sched.h>

#include <chrono>

#include "proptests/scheduler/tests/kernel/as_linux.hpp"

namespace tidypool::scheduler {
namespace {

pid_t start_child(const std::function<int()>& life) {
  const pid_t child = fork();
  if (child == 0) _exit(life());
  return child;
}

long end_of(pid_t child) {
  int status = -1;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  return status;
}

int add_twice(bool lets_go) {
  std::mutex mutex;
  int sum = 0;
  on_threads(2, [&](unsigned) {
    std::unique_lock held(mutex);
    const int seen = sum;
    if (lets_go) held.unlock(), held.lock();
    sum = seen + 1;
  });
  return sum;
}

const check::settings few{.schedules = 60};

TEST(Child, HasItsThreadsSearchedAndItsOwnTrace) {
  const auto body = [](bool lets_go) {
    end_of(start_child([=] { return require(add_twice(lets_go) == 2, "one is lost"), 0; }));
  };
  expect_pass([&] { body(false); }, few);
  EXPECT_THAT(unseen_in([&] { body(false); }), testing::Not(Contains("processes")));
  const finding found = expect_failure("assertion", [&] { body(true); });
  EXPECT_EQ(found.what, "in a child process, one is lost");
  EXPECT_THAT(steps_of(found, step_kind::plain), Contains(HasSubstr("thread B locks")));
}

TEST(Child, FindsHeldLocksHeld) {
  const auto body = [] {
    std::mutex mutex;
    const std::jthread holder([&] { holding(mutex, [] {}); });
    end_of(start_child([&] { return holding(mutex, [] { return 0; }); }));
  };
  const finding found = expect_failure("deadlock", body, {.strategy = check::strategy::exhaustive});
  EXPECT_THAT(threads_that(stance::waits, found), ElementsAre(HasSubstr("held by thread B")));
}

TEST(Child, EndsTalksAndIsSignalledAsOnLinux) {
  expect_as_on_linux([] {
    const pipe_ends there, back;
    const pid_t echo = start_child([&] { return there.take() + back.put() + back.put(); });
    results seen{there.put(), back.take(), end_of(echo),
                 end_of(start_child([]() -> int { std::abort(); }))};
    const pid_t sleeper = start_child([] { return sleep(1000); });
    usleep(2'000);
    seen.insert(seen.end(),
                {waitpid(sleeper, nullptr, WNOHANG), kill(sleeper, SIGTERM), end_of(sleeper)});
    change_mask(SIG_BLOCK, {SIGCHLD});
    const pid_t brief = start_child([] { return 5; });
    const sigset_t wanted = set_of({SIGCHLD});
    seen.insert(seen.end(), {sigwaitinfo(&wanted, nullptr), end_of(brief)});
    return seen;
  });
}

TEST(Child, OfVforkOrCloneIsFollowedToo) {
  const auto body = [] {
    const pid_t first = vfork();  // NOLINT(bugprone-unsafe-functions)
    if (first == 0) _exit(3);
    static char stack[1 << 16];
    const pid_t second = clone([](void*) { return 4; }, std::end(stack), SIGCHLD, nullptr);
    return results{end_of(first), end_of(second)};
  };
  expect_as_on_linux(body);
  EXPECT_THAT(unseen_in(body), testing::Not(Contains("processes")));
}

TEST(Child, MayEndBeforeItsParentGoesOn) {
  expect_failure("assertion",
                 [] { require(waitpid(start_child([] { return 0; }), nullptr, WNOHANG) == 0); });
}

TEST(Child, SharesItsParentsClock) {
  expect_pass(
      [] {
        const auto start = std::chrono::steady_clock::now();
        const pid_t sleeper = start_child([] { return sleep(3600); });
        sleep(3000);
        require(waitpid(sleeper, nullptr, WNOHANG) == 0 && end_of(sleeper) == 0);
        require(std::chrono::steady_clock::now() - start >= 1h);
      },
      {.schedules = 5});
}

TEST(Child, RunsWhileItsParentSpins) {
  const auto body = [] {
    const pid_t child = start_child([] { return sleep(10); });
    while (waitpid(child, nullptr, WNOHANG) == 0) std::this_thread::yield();
  };
  expect_pass(body, {.schedules = 5});
}

TEST(Child, ThatWaitsForItsWaitingParentIsADeadlock) {
  expect_failure("deadlock", [] {
    const pipe_ends ends;
    end_of(start_child([&] { return ends.take(); }));
  });
}

TEST(Child, WithThreadsIsNeverCalledExhausted) {
  const check::settings all{.strategy = check::strategy::exhaustive};
  EXPECT_TRUE(search_of([] { end_of(start_child([] { return 0; })); }, all).exhausted);
  EXPECT_EQ(search_of([] { end_of(start_child([] { return add_twice(true); })); }, all).why(),
            reason::unsupported);
}

TEST(Child, ThatIsNotFollowedIsAwaitedInRealTimeAndNamed) {
  const auto body = [] {
    std::FILE* const output = popen("echo x", "r");
    require(std::fgetc(output) == 'x' && pclose(output) == 0);
  };
  EXPECT_THAT(unseen_in(body), Contains("processes"));
}

}  // namespace
}  // namespace tidypool::scheduler
