// The example of docs/scheduler.md.

#include <gtest/gtest.h>

#include <fstream>
#include <mutex>
#include <sstream>
#include <thread>
#include <tidypool/check.hpp>

namespace {

void two_withdrawals() {
  std::mutex mutex;
  int balance = 10;
  const auto withdraw = [&] {
    std::unique_lock held(mutex);
    if (balance < 10) return;
    held.unlock();  // The fault: the check and the act are in separate critical sections.
    held.lock();
    balance -= 10;
  };
  std::thread other(withdraw);
  withdraw();
  other.join();
  tidypool::check::require(balance >= 0, "the account is overdrawn");
}

TEST(Manual, ShowsTheReportOfItsExample) {
  const auto report = tidypool::check::explore(two_withdrawals);
  const auto again = tidypool::check::explore(two_withdrawals, {.replay = report.token});
  EXPECT_EQ(again.verdict, tidypool::check::verdict::fail);

  std::ostringstream page;
  page << std::ifstream(TIDYPOOL_SOURCE_DIR "/docs/scheduler.md").rdbuf();
  const std::string before_the_program = report.text.substr(0, report.text.find(report.token));
  EXPECT_TRUE(page.str().find(before_the_program + report.token) != std::string::npos) << report;
}

}  // namespace
