// logged_pool under chosen schedules and failed allocations. Its log must pass, strictly.
#include <gtest/gtest.h>

#include <sstream>
#include <tidypool/check.hpp>
#include <tidypool/logged_pool.hpp>

#include "proptests/pools/judge/write.hpp"
#include "proptests/pools/logs/read.hpp"
#include "proptests/tests/faults/tests/heap.hpp"

namespace tidypool::test {
namespace {

// Two threads use every call that can give a task its fate.
class logged_race {
 public:
  logged_race(reject_policy policy, bool stops) : policy_(policy), stops_(stops) {}

  // `spoil` is called once the pool and the other thread exist.
  void run(const std::function<void()>& spoil) {
    {
      logged_pool pool({.core_size = 1, .queue_capacity = 2, .on_reject = policy_}, lines_);
      std::thread other([&] {
        if (future<void> result = submit(pool); result.valid() && result.cancel()) ++taken_;
        attempt([&] { pool.try_execute([] {}); });
        if (stops_) pool.shutdown_now();
      });
      spoil();
      future<void> first = submit(pool);
      attempt([&] { pool.remove(pool.execute([] {}).id); });
      submit(pool);
      if (first.valid() && first.cancel()) ++taken_;
      other.join();
    }
    heap::cancel_failure();
    check::require(ran_ + taken_ <= submitted_, "a submit threw, and yet its task ran");
    require_a_passing_log();
  }

 private:
  static void attempt(const auto& call) {
    try {
      call();
    } catch (const rejected&) {        // NOLINT(bugprone-empty-catch): the log shows both.
    } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch)
    }
  }

  future<void> submit(logged_pool& pool) {
    future<void> result;
    attempt([&] { result = pool.submit([this] { ++ran_; }), ++submitted_; });
    return result;
  }

  void require_a_passing_log() {
    const std::string written = lines_.str().substr(0, static_cast<std::size_t>(lines_.tellp()));
    jsonl::reader input("logged", written);
    const history::record log = history::read_jsonl(input);
    const history::judgement found = judge(log, {.strict = true});
    if (found.verdict != check::verdict::pass) check::require(false, explain(log, found) + written);
  }

  const reject_policy policy_;
  const bool stops_;
  std::ostringstream lines_{std::string(1 << 13, ' ')};  // So that the stream needs no memory.
  std::atomic<int> submitted_ = 0, ran_ = 0, taken_ = 0;
};

void expect_passing_logs(reject_policy policy, bool stops, std::uint64_t schedules,
                         const std::function<void()>& spoil) {
  const check::report report =
      check::explore([&] { logged_race(policy, stops).run(spoil); }, {.schedules = schedules});
  EXPECT_TRUE(report.passed()) << report;
}

TEST(LoggedPoolRace, HasALawfulOrderUnderEachPolicy) {
  using enum reject_policy;
  for (const reject_policy policy : {abort, caller_runs, discard, discard_oldest, block}) {
    for (const bool stops : {false, true}) expect_passing_logs(policy, stops, 200, [] {});
  }
}

TEST(LoggedPoolRace, SurvivesTheFailureOfAnyAllocation) {
  for (int successes = 0; successes < 40 && !HasFailure(); ++successes) {
    expect_passing_logs(reject_policy::discard_oldest, successes % 2 == 0, 30,
                        [=] { heap::fail_after(successes); });
  }
}

TEST(LoggedPoolRace, LogsToTheEndWithNoMemoryAtAll) {
  const check::report report = check::explore(
      [] {
        std::ostringstream lines(std::string(1 << 13, ' '));
        {
          logged_pool pool({.core_size = 1}, lines);
          for (int i = 0; i < 3; ++i) pool.execute([] {});
          heap::fail_all();
          pool.shutdown_now();
        }
        heap::cancel_failure();
        jsonl::reader input("logged", lines.str());
        check::require(judge(history::read_jsonl(input), {.strict = true}).verdict ==
                       check::verdict::pass);
      },
      {.schedules = 200});
  EXPECT_TRUE(report.passed()) << report;
}

}  // namespace
}  // namespace tidypool::test
