// Faults in what the pool takes from the system, and gives to it. All run on real threads.
#include <pthread.h>
#include <sched.h>
#include <unistd.h>

#include <cfenv>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <locale>
#include <map>

#include "core/src/platform.hpp"
#include "core/tests/gates.hpp"

namespace tidypool::test {
namespace {

std::size_t quota_given(const std::map<std::string, std::string>& files) {
  const std::string root = ::testing::TempDir() + "tidypool_cgroup_" + std::to_string(getpid());
  for (const auto& [name, text] : files) {
    std::filesystem::create_directories(std::filesystem::path(root + name).parent_path());
    std::ofstream(root + name) << text;
  }
  const std::size_t quota = detail::cpu_quota(root);
  std::filesystem::remove_all(root);
  return quota;
}

std::string name_of_worker(const std::string& name, int number) {
  // A start that fails uses up a number too.
  const auto make = [&](std::function<void()> body) {
    if (--number > 0) throw no_thread();
    return std::thread(std::move(body));
  };
  thread_pool pool({.core_size = 1, .name = name, .thread_factory = make});
  while (number > 1) EXPECT_THROW(pool.prestart_one(), no_thread);
  char found[16] = "";
  pool.submit([&] { pthread_getname_np(pthread_self(), found, sizeof found); }).get();
  return found;
}

void pin_this_thread() {
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(sched_getcpu(), &one);
  ASSERT_EQ(sched_setaffinity(0, sizeof one, &one), 0);
}

bool is_blocked_here(int signal) {
  sigset_t mask;
  pthread_sigmask(SIG_BLOCK, nullptr, &mask);
  return sigismember(&mask, signal) == 1;
}

}  // namespace

TEST(DefaultSize, FollowsTheAffinityMask) {
  std::thread([] {
    pin_this_thread();
    EXPECT_EQ(thread_pool().prestart_all(), 1);
  }).join();
}

TEST(DefaultSize, FollowsTheTightestQuotaOfEitherCgroupVersion) {
  const std::string self = "/proc/self/cgroup";
  const std::string top = "/sys/fs/cgroup";
  EXPECT_EQ(quota_given({}), SIZE_MAX);
  EXPECT_EQ(quota_given({{self, "0::/\n"}, {top + "/cpu.max", "max 100000\n"}}), SIZE_MAX);
  EXPECT_EQ(quota_given({{self, "0::/\n"}, {top + "/cpu.max", "1000 100000\n"}}), 1);
  EXPECT_EQ(quota_given({{self, "0::/\n"}, {top + "/cpu.max", "5 0\n"}}), SIZE_MAX);
  EXPECT_EQ(quota_given({{self, "0::/a b/c:d/e\n"},
                         {top + "/a b/cpu.max", "250000 100000\n"},
                         {top + "/a b/c:d/cpu.max", "max 100000\n"},
                         {top + "/a b/c:d/e/cpu.max", "800000 100000\n"}}),
            3);

  const std::string version_1 = "5:cpuset:/other\n4:cpu,cpuacct:/docker/1f\n0::/\n";
  const auto in_container = [&](const std::string& quota) {
    return quota_given({{self, version_1},
                        {top + "/cpu/other/cpu.cfs_quota_us", "1\n"},
                        {top + "/cpu/other/cpu.cfs_period_us", "1\n"},
                        {top + "/cpu/cpu.cfs_quota_us", quota},
                        {top + "/cpu/cpu.cfs_period_us", "50000\n"}});
  };
  EXPECT_EQ(in_container("100000\n"), 2);
  EXPECT_EQ(in_container("-1\n"), SIZE_MAX);
}

TEST(DefaultSize, FollowsTheQuotaInALocaleThatGroupsDigitsBySpaces) {
  struct french : std::numpunct<char> {
    char do_thousands_sep() const override { return ' '; }
    std::string do_grouping() const override { return "\3"; }
  };
  const std::locale usual = std::locale::global(std::locale(std::locale(), new french));
  EXPECT_EQ(
      quota_given({{"/proc/self/cgroup", "0::/\n"}, {"/sys/fs/cgroup/cpu.max", "200000 100000\n"}}),
      2);
  std::locale::global(usual);
}

TEST(ThreadName, ALongOneIsCutAndKeepsItsNumber) {
  EXPECT_EQ(name_of_worker("io", 1), "io-1");
  EXPECT_EQ(name_of_worker("a-very-long-pool-name", 9), "a-very-long-p-9");
  EXPECT_EQ(name_of_worker("a-very-long-pool-name", 100), "a-very-long-100");
  EXPECT_EQ(name_of_worker("ééééééééé", 1), "éééééé-1");
}

TEST(Signals, AreBlockedFromAThreadsFirstInstruction) {
  for (const bool block_signals : {false, true}) {
    std::atomic<bool> failing = true;
    const auto make = [&](std::function<void()> body) {
      if (failing) throw no_thread();
      return std::thread([block_signals, body = std::move(body)] {
        for (const int each : {SIGINT, SIGTERM, SIGCHLD, SIGRTMIN}) {
          EXPECT_EQ(is_blocked_here(each), block_signals) << each;
        }
        EXPECT_FALSE(is_blocked_here(SIGSEGV));
        body();
      });
    };
    thread_pool pool({.core_size = 1, .thread_factory = make, .block_signals = block_signals});
    EXPECT_THROW(pool.execute(nothing), no_thread);
    EXPECT_FALSE(is_blocked_here(SIGTERM));
    failing = false;
    EXPECT_EQ(pool.submit(is_blocked_here, SIGTERM).get(), block_signals);
    EXPECT_FALSE(is_blocked_here(SIGTERM));
  }
}

TEST(Inheritance, AWorkerIsLikeThePoolsMakerWhoeverStartsIt) {
  const auto settings = [] { return std::pair(detail::usable_cores(), std::fegetround()); };
  thread_pool pool({.core_size = 1});
  std::thread([&] {
    pin_this_thread();
    std::fesetround(FE_UPWARD);
    pool.execute(nothing);
    EXPECT_EQ(settings(), std::pair(std::size_t{1}, FE_UPWARD)) << "the starter keeps its own";
  }).join();
  EXPECT_EQ(pool.submit(settings).get(), settings());
}

TEST(Inheritance, AFactoryHasTheLastWord) {
  thread_pool pool({.core_size = 1, .thread_factory = [](std::function<void()> body) {
                      return std::thread([body = std::move(body)] { pin_this_thread(), body(); });
                    }});
  EXPECT_EQ(pool.submit(detail::usable_cores).get(), 1);
}

TEST(Exceptions, AnInterruptByShutdownNowIsNotPrinted) {
  const auto printed = [](bool by_shutdown_now) {
    ::testing::internal::CaptureStderr();
    {
      thread_pool pool({.core_size = 1});
      pool.execute([&] {
        by_shutdown_now ? static_cast<void>(pool.shutdown_now()) : this_task::interrupt();
        this_task::sleep_for(1h);
      });
    }
    return ::testing::internal::GetCapturedStderr();
  };
  EXPECT_EQ(printed(true), "");
  EXPECT_THAT(printed(false), HasSubstr("unhandled"));
}

}  // namespace tidypool::test
