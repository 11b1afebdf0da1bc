// The table of system calls, what a pass says that it has not seen, and the rest of libc.

#include <fcntl.h>
#include <linux/futex.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <xmmintrin.h>

#include <atomic>
#include <cfenv>
#include <fstream>
#include <future>
#include <set>

#include "proptests/scheduler/tests/kernel/as_linux.hpp"
#include "proptests/scheduler/tests/observations.hpp"

namespace tidypool::scheduler {
namespace {

using testing::IsEmpty;
using testing::Not;

long by_instruction(long number, long first = 0, long second = 0, long third = 0) {
  asm volatile("xor %%r10d, %%r10d; syscall"
               : "+a"(number)
               : "D"(first), "S"(second), "d"(third)
               : "rcx", "r10", "r11", "memory");
  return number;
}

TEST(Table, NamesACallThatItLacksThoughAnInstructionMakesIt) {
  const auto body = [] { require(by_instruction(SYS_ioprio_get, -1) == -EINVAL); };
  for (const auto way : {check::thread_switch::fibers, check::thread_switch::baton}) {
    const result found = search_of(body, {.schedules = 3, .thread_switch = way});
    ASSERT_TRUE(found.passed()) << found;
    EXPECT_THAT(found.unseen, Contains("outside"));
    EXPECT_THAT(found.caveats, Contains(HasSubstr("ioprio_get")));
  }
  EXPECT_THAT(unseen_in([] { by_instruction(SYS_getppid); }), Not(Contains("outside")));
}

TEST(Table, NeverCallsAWaitInACallThatItLacksADeadlock) {
  const auto body = [] {
    const pipe_ends from, to;
    by_instruction(SYS_tee, from.ends[0], to.ends[1], 1);
  };
  const result found = search_of(body, {.patience = 200ms});
  ASSERT_EQ(found.why(), reason::outside) << found;
  EXPECT_THAT(found.findings[0].what, HasSubstr("in tee"));
}

long number_after(const std::string& path, const std::function<bool(const std::string&)>& is_last) {
  std::ifstream file(path);
  for (std::string word; file >> word && !is_last(word);) {
  }
  long number = -1;
  return file >> number, number;
}

TEST(Proc, CountsTheThreadsOfTheSchedule) {
  const auto body = [] {
    const auto require_count = [](long count) {
      const auto is_label = [](const std::string& word) { return word == "Threads:"; };
      require(number_after("/proc/self/status", is_label) == count);
      const auto is_19th = [seen = 0](const std::string&) mutable { return ++seen == 19; };
      require(number_after("/proc/" + std::to_string(getpid()) + "/stat", is_19th) == count);
    };
    require_count(1);
    std::thread([&] { require_count(2); }).join();
    require_count(1);
  };
  expect_pass(body, {.schedules = 20});
}

void hand_over_by_instructions(bool wakes_first) {
  std::atomic<int> flag = 0;
  const std::jthread waker([&] {
    if (!wakes_first) flag = 1;
    by_instruction(SYS_futex, word(&flag), FUTEX_WAKE_PRIVATE, 1);
    std::this_thread::yield();
    flag = 1;
  });
  while (flag == 0) by_instruction(SYS_futex, word(&flag), FUTEX_WAIT_PRIVATE, 0);
}

TEST(Table, ControlsAFutexThatAnInstructionWaitsOn) {
  expect_pass([] { hand_over_by_instructions(false); });
  expect_failure("deadlock", [] { hand_over_by_instructions(true); });
}

TEST(Table, ControlsAReadInsideStdio) {
  const auto body = [](bool writes) {
    const pipe_ends ends;
    const std::jthread writer([&] { require(!writes || ends.put() == 1); });
    require(std::fgetc(fdopen(ends.ends[0], "r")) == 'x');
  };
  expect_pass([&] { body(true); });
  EXPECT_THAT(threads_that(stance::waits, expect_failure("deadlock", [&] { body(false); })),
              ElementsAre("thread A waits in read"));
}

TEST(Table, UndoesMappingsAndActionsWithoutAFork) {
  const auto body = [] {
    require(std::signal(SIGUSR1, SIG_IGN) == SIG_DFL);
    auto* const pages = static_cast<char*>(
        mmap(nullptr, 3 << 12, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    require(pages[0]++ == 0 && munmap(pages + 4096, 4096) == 0);
    require(mprotect(pages + 8192, 4096, PROT_NONE) == 0);
    stack_t spare{pages, 0, 4096}, before{};
    require(sigaltstack(&spare, &before) == 0 && before.ss_flags == SS_DISABLE);
    return getpid();
  };
  const observations all = observe(body, {.schedules = 100});
  ASSERT_TRUE(all.result.passed()) << all.result;
  EXPECT_LT(std::set(all.seen.begin(), all.seen.end()).size(), 10);
}

TEST(Unseen, IsOnlyWhatTheRunDid) {
  const auto beyond_memory = [](const program& body, const check::settings& settings = {}) {
    std::vector<std::string> names = unseen_in(body, settings);
    std::erase(names, "atomics");
    return names;
  };
  EXPECT_THAT(beyond_memory([] { close(open("/dev/null", O_WRONLY)); }), IsEmpty());
  EXPECT_THAT(beyond_memory([] { on_threads(2, [](unsigned) {}); }), ElementsAre("plain_memory"));
  const std::string path = testing::TempDir() + "unseen" + std::to_string(getpid());
  EXPECT_THAT(beyond_memory([&] { std::fclose(std::fopen(path.c_str(), "w")); }),
              ElementsAre("files"));
  unlink(path.c_str());
  EXPECT_THAT(beyond_memory([] { require(std::system("true") == 0); }), Contains("processes"));
  const auto naps = [] { on_threads(2, [](unsigned name) { usleep(name * 5'000); }); };
  EXPECT_THAT(beyond_memory(naps, {.early_timeouts = false}), Contains("timeouts"));
  EXPECT_THAT(beyond_memory(naps), Not(Contains("timeouts")));
}

TEST(Unseen, IsAConditionOfBeingExhausted) {
  const result found =
      search_of([] { on_threads(2, [](unsigned) {}); }, {.strategy = check::strategy::exhaustive});
  EXPECT_THAT(found.summary, HasSubstr("but for what was not seen: plain_memory"));
}

TEST(Time, LetsAReleasedSpinnerLookBeforeItJumps) {
  const auto body = [](bool releases) {
    std::atomic<bool> may_go = false;
    std::promise<void> gone;
    const std::jthread spinner([&] {
      while (!may_go) std::this_thread::yield();
      gone.set_value();
    });
    std::this_thread::sleep_for(5ms);
    may_go = releases;
    require(gone.get_future().wait_for(60s) == std::future_status::ready);
  };
  expect_pass([&] { body(true); }, {.schedules = 100, .early_timeouts = false});
  expect_failure("assertion", [&] { body(false); }, {.early_timeouts = false});
}

TEST(Patience, IsForOneWait) {
  const pipe_ends older;
  const auto body = [&] {
    pollfd watched{older.ends[0], POLLIN, 0};
    require(poll(&watched, 1, 50) == 0);
  };
  const check::report report = check::explore(body, {.schedules = 12, .patience = 400ms});
  EXPECT_TRUE(report.passed()) << report;
  EXPECT_THAT(report.unseen, Contains("outside"));
}

TEST(Futex, MayWakeForNoReason) {
  expect_failure("assertion", [] {
    std::atomic<int> flag = 0;
    const std::jthread waker([&] { flag = 1, syscall(SYS_futex, &flag, FUTEX_WAKE_PRIVATE, 1); });
    syscall(SYS_futex, &flag, FUTEX_WAIT_PRIVATE, 0, nullptr);
    require(flag == 1);
  });
}

TEST(Futex, WaitsOnSeveralWords) {
  constexpr long wait_on_any = 449;
  expect_pass([] {
    std::atomic<int> flags[2] = {};
    const long requests[] = {0, word(flags), 130, 0, word(flags + 1), 130};
    const std::jthread waker(
        [&] { flags[1] = 1, syscall(SYS_futex, flags + 1, FUTEX_WAKE_PRIVATE, 1); });
    while (flags[1] == 0) syscall(wait_on_any, requests, 2, 0, nullptr, 0);
  });
}

results start_with(const std::function<void(pthread_attr_t&)>& prepare, void* (*routine)(void*),
                   void* argument = nullptr) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  prepare(attributes);
  pthread_t started{};
  void* result = nullptr;
  const int error = pthread_create(&started, &attributes, routine, argument);
  if (error == 0) pthread_join(started, &result);
  return {error, word(result)};
}

TEST(Thread, ThatCannotBeStartedGivesItsError) {
  expect_as_on_linux([] {
    return start_with([](pthread_attr_t& huge) { pthread_attr_setstacksize(&huge, 1UL << 60); },
                      [](void* nothing) { return nothing; });
  });
}

TEST(Thread, RunsOnTheStackThatItBrings) {
  static constexpr std::size_t size = 256 << 10;
  expect_as_on_linux([] {
    std::vector<char> stack(size);
    const auto tell = [](void* start) -> void* {
      const bool is_inside = std::uintptr_t(&start) - std::uintptr_t(start) < size;
      pthread_exit(is_inside ? nullptr : start);
    };
    return start_with([&](pthread_attr_t& own) { pthread_attr_setstack(&own, stack.data(), size); },
                      tell, stack.data());
  });
}

TEST(Thread, InheritsTheFloatingPointEnvironment) {
  expect_as_on_linux([] {
    _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);
    std::fesetround(FE_UPWARD);
    std::feraiseexcept(FE_DIVBYZERO);
    const auto look = [] {
      return results{_MM_GET_FLUSH_ZERO_MODE(), std::fegetround(), std::fetestexcept(FE_DIVBYZERO)};
    };
    return std::async(std::launch::async, look).get();
  });
}

TEST(Thread, MayChangeTheProcesssUser) {
  expect_as_on_linux([] {
    const auto change = [] { return results{seteuid(geteuid()), setgid(getgid())}; };
    return std::async(std::launch::async, change).get();
  });
}

TEST(Cores, AreTwoOnEveryMachine) {
  expect_pass([] {
    require(std::thread::hardware_concurrency() == 2 && get_nprocs_conf() == 2);
    require(sysconf(_SC_NPROCESSORS_ONLN) == 2 && sched_getcpu() == 0);
    std::jthread([] { require(sched_getcpu() == 1); }).join();
  });
}

}  // namespace
}  // namespace tidypool::scheduler
