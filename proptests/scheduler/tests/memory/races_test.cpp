// This program is built with tidypool_instrument(TARGET MEMORY).

#include <atomic>
#include <cstring>

#include "proptests/scheduler/instrument/calls.hpp"
#include "proptests/scheduler/tests/expect.hpp"
#include "proptests/scheduler/tests/memory/orders.hpp"

int races_total = 0;

namespace tidypool::scheduler {
namespace {

std::string at_line(int line) { return " at races_test.cpp:" + std::to_string(line); }

/// The report's words, however they wrap.
std::string words_of(const finding& found) {
  std::istringstream text(text_of(found));
  std::string words;
  for (std::string word; text >> word;) words += word + ' ';
  return words;
}

check::settings ignoring_races(check::strategy strategy = check::strategy::mixed) {
  return {.strategy = strategy, .ignore = {"data_race"}};
}

TEST(Race, HasBothPlacesAndTheVariable) {
  constexpr int line = __LINE__;
  const auto body = [] {
    const std::jthread other([] { races_total = 1; });
    require(races_total < 2);
  };
  EXPECT_THAT(words_of(expect_failure("data_race", body)),
              HasSubstr("thread A reads races_total" + at_line(line + 3) +
                        ", and thread B writes it" + at_line(line + 2)));
}

TEST(Race, NamesALocalByTheLineThatWritesIt) {
  const auto body = [] {
    int served = 0;
    on_threads(2, [&](unsigned) { served += 1; });
  };
  EXPECT_THAT(words_of(expect_failure("data_race", body)),
              HasSubstr("served on the stack of thread A"));
}

TEST(Race, IsNotBetweenNeighbouringBytesNorAcrossFences) {
  expect_pass([] {
    char bytes[2];
    on_threads(2, [&](unsigned number) { bytes[number] = 1; });
  });
  expect_pass([] {
    int payload = 0;
    std::atomic<bool> sent = false;
    const std::jthread sender([&] {
      payload = 1;
      std::atomic_thread_fence(release);
      sent.store(true, relaxed);
    });
    if (!sent.load(relaxed)) return;
    std::atomic_thread_fence(acquire);
    require(payload == 1);
  });
}

TEST(Race, IsNotHiddenByUnrelatedSeqCstOperations) {
  const auto body = [] {
    int shared = 0;
    std::atomic<int> own[2] = {};
    on_threads(2, [&](unsigned number) {
      ++own[number], std::atomic_thread_fence(seq_cst);
      shared = 1;
      std::atomic_thread_fence(seq_cst), ++own[number];
    });
  };
  expect_failure("data_race", body, {.schedules = 1});
  expect_failure("data_race", body, {.schedules = 1, .memory = check::memory_model::sequential});
}

/// The reader does something of its own between a relaxed flag and the data.
void expect_race_despite(const program& unrelated) {
  expect_failure("data_race", [&] {
    int data = 0;
    std::atomic<bool> sent = false;
    const std::jthread sender([&] { data = 1, sent.store(true, relaxed); });
    if (!sent.load(relaxed)) return;
    unrelated();
    require(data == 1);
  });
}

TEST(Race, IsNotHiddenByAValueThatNoAtomicStoreWrote) {
  static std::atomic<int> from_the_loader = 1;
  expect_race_despite([] { require(from_the_loader == 1); });
  expect_race_despite([] { require(std::atomic<bool>(true)); });
  expect_race_despite([] { std::make_shared<int>().reset(); });
  expect_race_despite([] {
    std::atomic<int> count = 0;
    ++count;
    bookkeeping(nullptr), count = 7;  // Unseen, as in a library that is not instrumented.
    require(count == 7);
  });
}

TEST(Race, IsSeenInMemcpyAndItsKin) {
  const std::function<void(char*)> uses[] = {
      [](char* text) { std::memset(text, 'a', 3); },
      [](char* text) { std::memmove(text, text + 1, 3); },
      [](char* text) { require(std::strlen(text) < 8); },
      [](char* text) { require(std::memcmp(text, "none", 4) != 0); },
      [](char* text) { require(std::strcmp(text, "none") != 0); }};
  for (const auto& use : uses) {
    expect_failure("data_race", [&] {
      char text[8] = "old";
      const std::jthread other([&] { std::memcpy(text, "new", 4); });
      use(text);
    });
  }
}

TEST(Race, IsNotOnAStackThatAnotherThreadTakesOver) {
  expect_pass([] {
    for (int count = 0; count < 3; ++count) {
      std::thread([] { require(std::to_string(123) == "123"); }).detach();
    }
  });
}

TEST(IgnoredRace, LeadsToItsLostUpdateWhichReplaysWithNoSetting) {
  const auto body = [] {
    int count = 0;
    on_threads(2, [&](unsigned) { count = count + 1; });
    require(count == 2);
  };
  const finding found = expect_failure("assertion", body, ignoring_races());
  EXPECT_THAT(steps_of(found, step_kind::cause),
              Contains(HasSubstr("before it writes plain memory")));
  expect_failure("assertion", body, ignoring_races(check::strategy::exhaustive));
  check::settings two_jobs = ignoring_races();
  two_jobs.jobs = 2;
  EXPECT_EQ(as_report(search_of(body, two_jobs)).text, text_of(found));
}

TEST(IgnoredRace, LetsASpinOnAVolatileEnd) {
  const auto body = [] {
    volatile bool started = false;
    const std::jthread worker([&] {
      std::this_thread::sleep_for(1s);
      started = true;
    });
    while (!started) {
    }
  };
  expect_pass(body, ignoring_races());
  expect_failure("data_race", body);
}

TEST(FreedMemory, IsReportedWithWhereItWasFreed) {
  constexpr int line = __LINE__;
  const auto body = [] {
    int* const served = new int(0);
    std::thread([=] { delete served; }).join();
    require(*served == 0);  // NOLINT(clang-analyzer-cplusplus.NewDelete)
  };
  EXPECT_THAT(words_of(expect_failure("use_after_free", body)),
              HasSubstr("reads memory" + at_line(line + 4) + ", which thread B has freed" +
                        at_line(line + 3)));
}

TEST(FreedMemory, LeavesNoEdgeForTheNextBlockInItsPlace) {
  const auto body = [] {
    int data = 0;
    std::atomic<const void*> freed = nullptr;
    const std::jthread other([&] {
      auto edge = std::make_unique<std::array<char, 600>>();
      data = 1, tidypool_release(edge->data());
      const void* const address = edge.get();
      edge.reset(), freed.store(address, relaxed);
    });
    const void* const first = freed.load(relaxed);
    const auto again = std::make_unique<std::array<char, 600>>();
    if (again.get() == first) tidypool_acquire(again->data()), require(data == 1);
  };
  expect_failure("data_race", body);
}

TEST(FreedMemory, IsAlsoWhatAFreeRacesWith) {
  const auto body = [] {
    int* const served = new int(0);
    std::atomic<bool> done = false;
    const std::jthread worker([&] { ++*served, done.store(true, relaxed); });
    while (!done) std::this_thread::yield();
    delete served;
  };
  EXPECT_THAT(check::explore(body).broken, ElementsAre("use_after_free", "data_race"));
}

TEST(OldValue, IsReportedWithTheStoreThatItMissedAndBothOrders) {
  constexpr int line = __LINE__;
  const auto body = [] {
    std::atomic<int> data = 0, flag = 0;
    const std::jthread sender([&] {
      data.store(42, release);
      flag.store(1, relaxed);
    });
    if (flag.load(acquire) == 1) require(data.load(relaxed) == 42);
  };
  const result found = search_of(body, {});
  EXPECT_THAT(words_of(found.findings.at(0)),
              HasSubstr("thread A read an old value of data = 0 (relaxed)" + at_line(line + 7) +
                        ", and missed the 42 that thread B stored (release)" + at_line(line + 4)));
  expect_failure("assertion", body);
  expect_pass(body, {.memory = check::memory_model::sequential});
}

TEST(OldValue, SaysWhetherTheSameSearchFailsWithoutAny) {
  const auto body = [](bool sends_too_soon) {
    std::atomic<int> data = 0, flag = 0;
    std::thread sender([&] {
      if (!sends_too_soon) data.store(1, relaxed);
      flag.store(1, relaxed);
      if (sends_too_soon) data.store(1, relaxed);
    });
    while (flag.load(relaxed) == 0) std::this_thread::yield();
    require(data.load(relaxed) == 1);
    sender.join();
  };
  const finding found = expect_failure("assertion", [&] { body(false); });
  EXPECT_THAT(found.advice, ElementsAre(advice::passes_sequentially));
  EXPECT_THAT(search_of([&] { body(false); }, {.replay = found.token}).findings.at(0).advice,
              ElementsAre(advice::was_not_tried_sequentially));

  // The first way to fail that the search comes to is an old value.
  const auto either_way = [&] { body(check::choose(2) == 1); };
  const check::settings all{.strategy = check::strategy::exhaustive, .shrink = false};
  EXPECT_THAT(expect_failure("assertion", either_way, all).advice,
              ElementsAre(advice::fails_sequentially_too));
  EXPECT_THAT(
      expect_failure("assertion", [&] { body(true); }, {.memory = check::memory_model::sequential})
          .advice,
      ElementsAre());
}

template <class T>
void expect_store_buffering() {
  const auto body = [] {
    alignas(sizeof(T)) T cells[2] = {};
    bool missed[2] = {};
    on_threads(2, [&](unsigned own) {
      __atomic_store_n(&cells[own], T(~T{}), __ATOMIC_RELEASE);
      missed[own] = __atomic_load_n(&cells[1 - own], __ATOMIC_ACQUIRE) != T(~T{});
    });
    require(!missed[0] || !missed[1]);
  };
  expect_failure("assertion", body);
}

TEST(OldValue, MayBeOfAnySize) {
  expect_store_buffering<std::uint8_t>();
  expect_store_buffering<std::uint16_t>();
  expect_store_buffering<std::uint32_t>();
  expect_store_buffering<std::uint64_t>();
  expect_store_buffering<__uint128_t>();
}

TEST(WeakExchange, MayFailForNoReasonAndAStrongOneMayNot) {
  std::atomic<int> owner = 0;
  int expected = 0;
  const auto weak = [&] { require(owner.compare_exchange_weak(expected, 1)); };
  EXPECT_THAT(steps_of(expect_failure("assertion", weak), step_kind::cause),
              Contains(HasSubstr("for no reason")));
  expect_pass(weak, {.memory = check::memory_model::sequential});
  expect_pass([&] { require(owner.compare_exchange_strong(expected, 1)); });
}

TEST(Exhausted, SaysWhatTheModelLeavesOut) {
  const auto body = [] { std::atomic<int>().store(1); };
  EXPECT_THAT(search_of(body, {.strategy = check::strategy::exhaustive}).caveats,
              Contains(HasSubstr("Left out: load buffering")));
}

}  // namespace
}  // namespace tidypool::scheduler
