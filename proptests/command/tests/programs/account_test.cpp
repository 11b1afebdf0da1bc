// A GoogleTest program that knows nothing of tidypool.

#include <gtest/gtest.h>

#include <future>
#include <mutex>
#include <stdexcept>
#include <thread>

namespace {

int balance_after_two_withdrawals(bool lets_go) {
  std::mutex mutex;
  int balance = 10;
  const auto withdraw = [&] {
    std::unique_lock held(mutex);
    if (balance < 10) return;
    if (lets_go) held.unlock(), held.lock();
    balance -= 10;
  };
  std::future<void> other = std::async(std::launch::async, withdraw);
  withdraw();
  other.get();
  return balance;
}

void overdraw() { throw std::runtime_error("overdrawn"); }

TEST(AccountDeathTest, Overdraws) { EXPECT_DEATH(std::thread(overdraw).join(), "overdrawn"); }

TEST(Account, Sound) { EXPECT_EQ(balance_after_two_withdrawals(false), 0); }

TEST(Account, Planted) { EXPECT_EQ(balance_after_two_withdrawals(true), 0); }

}  // namespace
