// Locked instructions are scheduling points, in code that is not instrumented.

#include <dlfcn.h>

#include <atomic>
#include <memory>
#include <semaphore>

#include "proptests/scheduler/tests/patching/withdrawals.hpp"

namespace tidypool::scheduler {
namespace {

const check::settings exhaustively{.strategy = check::strategy::exhaustive};

void check_then_increment() {
  std::atomic<int> taken = 0;
  on_threads(2, [&](unsigned) {
    if (taken == 0) ++taken;
  });
  require(taken == 1);
}

TEST(InlineAtomic, IsAStepWithItsLine) {
  const finding found = expect_failure("assertion", check_then_increment);
  EXPECT_THAT(text_of(found), testing::ContainsRegex("from 1 to 2 +atomics_test.cpp:19"));
}

TEST(InlineAtomic, IsNoStepIfTurnedOffAndThePassSaysSo) {
  const result found = search_of(check_then_increment, {.schedules = 200, .inline_atomics = false});
  EXPECT_TRUE(found.passed()) << found;
  EXPECT_THAT(found.unseen, Contains("atomics"));
}

TEST(InlineAtomic, LetsAnotherThreadSeeWhatItPublishedTooEarly) {
  const auto body = [] {
    std::atomic<bool> is_ready = false;
    std::atomic<int> value = 0;
    on_threads(2, [&](unsigned name) {
      if (name == 0) is_ready = true, value.store(1, std::memory_order_release);
      if (name == 1 && is_ready) require(value == 1);
    });
  };
  expect_failure("assertion", body);
  expect_failure("assertion", body,
                 {.strategy = check::strategy::exhaustive, .reduction = check::reduction::always});
}

TEST(InlineAtomic, IsPatchedInEachChildOfAProcessWithThreads) {
  std::binary_semaphore is_over(0);
  const std::jthread bystander([&] { is_over.acquire(); });
  expect_failure("assertion", check_then_increment);
  is_over.release();
}

TEST(InlineAtomic, OnFreedMemoryIsAUseAfterFree) {
  expect_failure("use_after_free", [] {
    auto count = std::make_unique<std::atomic<int>>();
    const std::jthread user([counted = count.get()] { ++*counted; });
    schedule_point();
    count.reset();
  });
}

struct semaphore_as_lock {
  void lock() { permits.acquire(); }
  void unlock() { permits.release(); }

  std::counting_semaphore<> permits{1};
};

TEST(InlineLock, OfACountingSemaphoreIsInSight) {
  expect_only_the_faulty_twin_to_fail<semaphore_as_lock>();
}

struct lock_from_a_plugin {
  void lock() { call("plugin_lock"); }
  void unlock() { call("plugin_unlock"); }
  void call(const char* name) { reinterpret_cast<void (*)(int*)>(dlsym(plugin, name))(&word); }

  void* plugin = dlopen(PATCHING_PLUGIN, RTLD_NOW);
  int word = 0;
};

TEST(InlineLock, OfAStrippedLibraryThatIsLoadedLaterIsInSight) {
  expect_only_the_faulty_twin_to_fail<lock_from_a_plugin>();
}

void copy_a_private_pointer(int times) {
  const auto own = std::make_shared<int>();
  for (int copies = 0; copies < times; ++copies) require(std::shared_ptr(own) != nullptr);
}

TEST(ReferenceCounts, ThatArePrivateAddNoSchedulesHoweverMany) {
  const auto schedules_with = [](int copies) {
    const result found =
        search_of([=] { on_threads(2, [=](unsigned) { copy_a_private_pointer(copies); }); },
                  {.strategy = check::strategy::exhaustive, .preemptions = 1});
    EXPECT_TRUE(found.exhausted) << found;
    return found.schedules;
  };
  EXPECT_EQ(schedules_with(400), schedules_with(4));
}

TEST(ReferenceCounts, DoNotHideARaceBehindThem) {
  const auto body = [] {
    std::atomic<int> taken = 0;
    on_threads(2, [&](unsigned) {
      copy_a_private_pointer(5'000);
      if (taken == 0) ++taken;
    });
    require(taken == 1);
  };
  expect_failure("assertion", body, {.schedules = 1'000});
}

// The first thread is alone on the address until the second comes, and long past its first visits.
TEST(ReferenceCounts, HaveTheirFirstRaceFoundAndReplayed) {
  const auto body = [] {
    std::atomic<int> count = 0;
    on_threads(2, [&](unsigned name) {
      for (int turn = 0; name == 0 && turn < 40; ++turn) ++count;
      if (name == 1) require(count++ != 25);
    });
  };
  expect_failure("assertion", body, exhaustively);
  expect_failure("assertion", body);
}

TEST(ReferenceCounts, ThatAreLeftOutKeepASearchFromClaimingToBeExhaustive) {
  const auto body = [] {
    std::atomic<int> count = 0;
    const auto add = [&] {
      for (int turn = 0; turn < 10'000; ++turn) ++count;
    };
    std::jthread(add).join();
    add();
    require(count == 20'000);
  };
  expect_pass(body, {.schedules = 2, .step_limit = 10'000});
  EXPECT_EQ(search_of(body, {.strategy = check::strategy::exhaustive, .preemptions = 0}).why(),
            reason::budget);
}

}  // namespace
}  // namespace tidypool::scheduler
