// The shipped pool keeps its promises under every schedule tried, of every program generated.
#include <gtest/gtest.h>

#include <future>
#include <sstream>
#include <tidypool/check.hpp>
#include <tidypool/logged_pool.hpp>

#include "proptests/pools/program/generate.hpp"
#include "proptests/pools/program/payload.hpp"
#include "proptests/pools/program/shrink.hpp"
#include "proptests/pools/schedules/explore.hpp"
#include "proptests/tests/properties/property.hpp"

namespace tidypool::harness {
namespace {

constexpr std::uint64_t schedules = SAMPLE_SIZE;

TEST(ShippedPool, KeepsEveryPromiseInTheProgramsThatRapidCheckGenerates) {
  const std::optional<counterexample> failure = check_property(schedules);
  EXPECT_FALSE(failure) << failure->report;
}

TEST(ShippedPool, KeepsEveryPromiseInASeededSample) {
  const check::report found = as_report(explore_pool({.schedules = schedules}));
  EXPECT_TRUE(found.passed()) << found;
  EXPECT_EQ(found.schedules, schedules);
  EXPECT_EQ(found.checked.size(), 15);
}

TEST(Program, SurvivesAToken) {
  const auto is_lost = [](const program& p) {
    return describe(decode_for_pool(encode_for_pool(p)).value()) != describe(p);
  };
  for (std::uint64_t number = 0; number < 300; ++number) {
    const program made = numbered_pool_program(first_with_subtasks + number);
    ASSERT_FALSE(is_lost(made) || any_cut(made, is_lost)) << describe(made);
  }
}

TEST(Program, IsNotMadeOfAnyOtherBytes) {
  const std::string good = encode_for_pool(two_task_program(op::shutdown));
  for (std::size_t at = 0; at < good.size(); ++at) {
    std::string bad = good;
    bad[at] = '\xff';
    if (const std::optional<program> read = decode_for_pool(bad)) {
      EXPECT_EQ(read->config.failing_starts, 255);  // The one field with no spare value.
    }
  }
  EXPECT_FALSE(decode_for_pool(""));
  EXPECT_FALSE(decode_for_pool(good + '\0'));
}

TEST(LoggedPool, LogsAnEvictionThatACancelRaces) {
  const auto body = [] {
    std::ostringstream lines;
    std::promise<void> gate;
    logged_pool pool(
        {.core_size = 1, .queue_capacity = 1, .on_reject = reject_policy::discard_oldest}, lines);
    pool.execute([opened = gate.get_future()] { opened.wait(); });
    auto queued = pool.submit([] {});
    std::thread evictor([&] { pool.execute([] {}); });
    pool.cancel(queued);
    evictor.join();
    gate.set_value();
    pool.wait_idle();  // So that no worker writes to the log.
    const bool is_logged = lines.str().find("dropped") != std::string::npos;
    check::require(is_logged == (pool.stats().discarded == 1), "only an eviction is a drop");
  };
  const check::report found = check::explore(body, {.schedules = schedules / 10});
  EXPECT_TRUE(found.passed()) << found;
}

}  // namespace
}  // namespace tidypool::harness
