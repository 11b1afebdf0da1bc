// A schedule's heap is as hostile as a real one.

#include <cstdlib>
#include <memory>

#include "proptests/scheduler/tests/expect.hpp"

namespace tidypool::scheduler {
namespace {

class Heap : public testing::Test {
  void SetUp() override {
    if (sanitizer::keeps_the_heap()) GTEST_SKIP() << "the sanitizer has its own";
  }
};

using block_of_bytes = std::array<char, 200>;

std::uintptr_t address_of_a_passing_block() {
  const auto block = std::make_unique<block_of_bytes>();
  const volatile auto address = std::uintptr_t(block.get());
  return address;
}

TEST_F(Heap, MayHandAFreedBlockOutAgainAtOnceAndSaysSo) {
  const auto body = [] {
    const std::uintptr_t first = address_of_a_passing_block();
    require(address_of_a_passing_block() != first);
  };
  EXPECT_THAT(steps_of(expect_failure("assertion", body), step_kind::cause),
              ElementsAre("thread A allocates a block that it has freed"));
  expect_failure("assertion", body, {.strategy = check::strategy::exhaustive, .preemptions = 1});
  EXPECT_TRUE(
      search_of(body, {.strategy = check::strategy::exhaustive, .preemptions = 0}).passed());
}

TEST_F(Heap, MayHandItToAnotherThread) {
  expect_failure("assertion", [] {
    std::uintptr_t first = 0;
    std::thread([&] { first = address_of_a_passing_block(); }).join();
    require(address_of_a_passing_block() != first);
  });
}

TEST_F(Heap, GivesZeroesOnlyToCalloc) {
  expect_pass([] {
    for (int round = 0; round < 2; ++round) {
      volatile char* const volatile fresh = static_cast<char*>(std::malloc(100));
      // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult)
      require(fresh[0] != 0 && fresh[99] != 0);
      std::free(const_cast<char*>(fresh));
      auto* const cleared = static_cast<volatile char*>(std::calloc(1, 100));
      require(cleared[0] == 0 && cleared[99] == 0);
      std::free(const_cast<char*>(cleared));
    }
  });
}

}  // namespace
}  // namespace tidypool::scheduler
