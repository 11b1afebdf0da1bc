// This program is built with tidypool_instrument.

#include <atomic>
#include <memory>
#include <thread>

#include "proptests/scheduler/tests/expect.hpp"

namespace tidypool::scheduler {
namespace {

const check::settings all_reduced{.strategy = check::strategy::exhaustive,
                                  .reduction = check::reduction::always};

void add_on_two_threads(const std::function<void(std::atomic<int>&)>& add_one) {
  std::atomic<int> sum = 0;
  on_threads(2, [&](unsigned) { add_one(sum); });
  require(sum == 2);
}

TEST(Instrumented, ALoadAndAStoreCanBeParted) {
  const auto body = [] { add_on_two_threads([](auto& sum) { sum = sum + 1; }); };
  EXPECT_THAT(text_of(expect_failure("assertion", body)), HasSubstr("writes atomic #"));
  expect_failure("assertion", body, all_reduced);
}

TEST(Instrumented, AReadModifyWriteCannot) {
  expect_pass([] { add_on_two_threads([](auto& sum) { ++sum; }); });
  expect_pass([] {
    add_on_two_threads([](auto& sum) {
      for (int seen = sum; !sum.compare_exchange_weak(seen, seen + 1);) {
      }
    });
  });
}

TEST(Instrumented, ABareSpinLockIsExhausted) {
  const auto body = [] {
    std::atomic_flag held;
    add_on_two_threads([&](auto& sum) {
      while (held.test_and_set()) {
      }
      sum = sum + 1;
      held.clear();
    });
  };
  expect_pass(body);
  EXPECT_TRUE(search_of(body, all_reduced).exhausted);
}

TEST(Instrumented, ALastOwnerCanBeEitherThread) {
  const auto body = [] {
    std::shared_ptr<void> owned(nullptr, [](void*) { mark(1U << thread_number()); });
    const std::jthread other([copy = owned] {});
    owned.reset();
  };
  EXPECT_EQ(search_of(body, all_reduced).marks, 0b11);
}

// Time is due to pass at a load or at a yield, by how many polls came before the loop.
TEST(Instrumented, ASpinnerThatYieldsSoonLetsASleeperWake) {
  const auto body = [] {
    std::atomic<bool> done = false;
    const std::jthread sleeper([&] {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
      done = true;
    });
    if (check::choose(2) == 1) std::this_thread::yield();
    for (int looks = 0; !done; ++looks) require(looks < 200), std::this_thread::yield();
  };
  EXPECT_TRUE(search_of(body, all_reduced).exhausted);
}

template <class T>
void expect_usual_arithmetic() {
  std::atomic<T> word = 12;
  T expected = 0;
  const std::vector<T> seen = {word.fetch_add(3), word.fetch_sub(1), word.fetch_and(7),
                               word.fetch_or(9),  word.fetch_xor(5), word.exchange(2)};
  EXPECT_THAT(seen, ElementsAre(12, 15, 14, 6, 15, 10));
  EXPECT_FALSE(word.compare_exchange_strong(expected, 1));
  EXPECT_TRUE(word.compare_exchange_strong(expected, 1));
  EXPECT_EQ(word.load(), 1);
}

TEST(Instrumented, AtomicsWorkAsUsualOutsideASchedule) {
  expect_usual_arithmetic<std::int8_t>();
  expect_usual_arithmetic<std::uint16_t>();
  expect_usual_arithmetic<std::int32_t>();
  expect_usual_arithmetic<std::uint64_t>();
}

}  // namespace
}  // namespace tidypool::scheduler
