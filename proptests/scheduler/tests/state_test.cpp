// Every schedule starts from the process as it was when the search began.

#include <fcntl.h>
#include <getopt.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <map>
#include <memory>
#include <random>
#include <set>
#include <tidypool/thread_pool.hpp>

#include "proptests/scheduler/runtime/switcher.hpp"
#include "proptests/scheduler/tests/expect.hpp"
#include "proptests/scheduler/tests/observations.hpp"

namespace tidypool::scheduler {
namespace {

TEST(FreshStart, CoversGlobalsStaticsAndOnceFlags) {
  expect_pass([] {
    static std::mutex mutex;
    static std::once_flag flag;
    static std::vector<unsigned> visitors;
    int calls = 0;
    on_threads(3, [&](unsigned name) {
      std::call_once(flag, [&] { ++calls; });
      holding(mutex, [&] { visitors.push_back(name); });
    });
    require(calls == 1 && visitors.size() == 3);
  });
}

TEST(FreshStart, LetsEveryScheduleRaceAnInitialisation) {
  const auto lazy_table = [] {
    static std::mutex mutex;
    static std::unique_ptr<std::vector<int>> table;
    on_threads(2, [](unsigned) {
      const bool makes = holding(mutex, [] {
        return table == nullptr && (table = std::make_unique<std::vector<int>>()) != nullptr;
      });
      if (makes) holding(mutex, [] { table->push_back(1); });
      require(holding(mutex, [] { return !table->empty(); }));
    });
  };
  expect_failure("assertion", lazy_table, {.strategy = check::strategy::exhaustive});
}

TEST(FreshStart, GivesBackTheHeapThatTheBodyCaptured) {
  auto names = std::make_shared<std::map<int, std::string>>();
  (*names)[1] = std::string(100, 'a');
  expect_pass([names] {
    require(names->size() == 1 && names->at(1) == std::string(100, 'a'));
    names->erase(1);
    (*names)[2] = std::string(5000, 'b');
  });
  EXPECT_EQ(names->size(), 1);
}

TEST(FreshStart, CoversLibcAndTheKernel) {
  std::srand(5);
  const int first_draw = std::rand();
  std::srand(5);
  const mode_t mask = umask(022);
  expect_pass([&] {
    require(std::rand() == first_draw && optind++ == 1);
    require(std::getenv("LEFT_BEHIND") == nullptr && setenv("LEFT_BEHIND", "1", 1) == 0);
    require(open("/dev/null", O_RDONLY) < 20);
    if (check::choose(8) == 0) require(umask(077) == 022);
  });
  umask(mask);
}

TEST(FreshStart, RunsNoDestructorOfAStatic) {
  struct trap {
    ~trap() { std::abort(); }
  };
  expect_pass([] { static const trap never_destroyed; });
}

TEST(BackgroundThreads, LetAStaticPoolOutliveTheBody) {
  const auto body = [] {
    static thread_pool pool({.core_size = 2});
    require(pool.submit([] { return 7; }).get() == 7);
  };
  expect_pass(body, {.background_threads = true});
  EXPECT_THAT(expect_failure("deadlock", body).advice, Contains(advice::allow_background_threads));
}

TEST(BackgroundThreads, StillFailBeforeTheBodyReturns) {
  const auto body = [] { std::thread([] { require(false); }).detach(); };
  expect_failure("assertion", body, {.background_threads = true});
}

/// Three threads that take random steps on globals, on the heap that those own, and on libc.
class stateful_program {
 public:
  explicit stateful_program(unsigned seed) : seed_(seed) {
    world().older = std::make_unique<std::vector<std::uint64_t>>(seed * 100, seed);
  }

  std::uint64_t operator()() const {
    on_threads(3, [&](unsigned self) {
      std::minstd_rand random(seed_ * 3 + self);
      for (int step = 0; step < 4; ++step) {
        const std::lock_guard held(world().mutex);
        const std::uint64_t seen = take(random() % 8, random());
        world().seen = mix(world().seen, seen + self);
      }
    });
    return world().seen;
  }

 private:
  struct globals {
    std::mutex mutex;
    std::uint64_t seen = 0;
    std::uint64_t cells[40'000] = {};
    std::map<std::uint64_t, std::string> names;
    std::unique_ptr<std::vector<std::uint64_t>> older;
  };

  static globals& world() {
    static globals all;
    return all;
  }

  // Which cell a step writes depends on the schedule, so new pages keep turning up.
  static std::uint64_t take(std::uint64_t kind, std::uint64_t salt) {
    globals& all = world();
    const std::uint64_t any = mix(all.seen, salt);
    switch (kind) {
      case 0:
        return ++all.cells[any % std::size(all.cells)];
      case 1:
        return (all.names[any % 3] += std::string(any % 3000, 'x')).size();
      case 2:
        return all.older ? ++(*all.older)[any % all.older->size()] : 0;
      case 3:
        if (all.older && any % 2 == 0) all.older->push_back(any);
        if (any % 5 == 0) all.older.reset();
        return all.older ? all.older->size() : 0;
      case 4:
        return std::rand();
      case 5:
        return dup(STDIN_FILENO) - dup(STDOUT_FILENO);
      case 6: {
        static const std::uint64_t first = any;
        return first;
      }
      default:
        thread_local std::uint64_t own = 1;
        return own *= 3;
    }
  }

  unsigned seed_;
};

TEST(FreshStart, GivesWhatAForkForEachScheduleGives) {
  for (unsigned seed = 1; seed <= (sanitizer::present() ? 1 : 25); ++seed) {
    const stateful_program body(seed);
    const check::settings settings{.seed = seed, .schedules = 40};
    const observations rolled_back = observe(body, settings);
    const observations forked = observe(body, settings, true);
    ASSERT_EQ(rolled_back.seen.size(), 40) << rolled_back.result;
    EXPECT_EQ(rolled_back.seen, forked.seen) << "seed " << seed;
  }
}

TEST(FreshStart, NeedsNoForkForEachSchedule) {
  if (sanitizer::present()) GTEST_SKIP() << "a sanitizer's own state cannot be rolled back";
  if (is_emulated()) GTEST_SKIP() << "an emulator's pages are not the program's";
  const stateful_program body(1);
  const auto processes = [&](bool always_forks) {
    const auto ids =
        observe([&] { return body(), getpid(); }, {.schedules = 100}, always_forks).seen;
    return std::set(ids.begin(), ids.end()).size();
  };
  EXPECT_EQ(processes(true), 100);
  EXPECT_LT(processes(false), 10);
}

TEST(Randomness, IsSampledAndReplayed) {
  expect_failure("assertion", [] { require(std::random_device()() % 50 != 7); });
  expect_failure("assertion", [] {
    unsigned char byte = 0;
    require(getentropy(&byte, 1) == 0 && byte % 50 != 7);
  });
  expect_failure("assertion", [] {
    unsigned char byte = 0;
    require(read(open("/dev/urandom", O_RDONLY), &byte, 1) == 1 && byte % 50 != 7);
  });
}

TEST(Randomness, IsNeverCalledExhausted) {
  const check::report report =
      check::explore([] { std::random_device()(); }, {.strategy = check::strategy::exhaustive});
  EXPECT_EQ(report.verdict, check::verdict::undecided) << report;
}

TEST(Choose, IsExhaustedAndShrunk) {
  const auto pair = [] { return check::choose(3) * 4 + check::choose(4); };
  EXPECT_THAT(observe(pair, {.strategy = check::strategy::exhaustive}).seen, testing::SizeIs(12));
  EXPECT_THAT(steps_of(expect_failure("assertion", [] { require(check::choose(1000) < 300); }),
                       step_kind::value),
              ElementsAre("thread A chooses 300 of 1000"));
  EXPECT_EQ(check::choose(5), 0);
  EXPECT_THROW(check::choose(0), std::invalid_argument);
}

}  // namespace
}  // namespace tidypool::scheduler
