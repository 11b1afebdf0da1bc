#include <gtest/gtest.h>

#include "proptests/pools/logs/tests/script.hpp"

namespace tidypool::history {
namespace {

std::string sized(int core, int max, const std::string& capacity = "null",
                  const std::string& more = "") {
  return R"("config":{"core_size":)" + std::to_string(core) + R"(,"max_size":)" +
         std::to_string(max) + R"(,"queue_capacity":)" + capacity + more + "}";
}

// Every history here keeps the promises that need no order.
std::string strictly(const std::string& header, const std::string& steps,
                     std::vector<std::string> ignore = {}) {
  const record log = script::parse(steps, header);
  EXPECT_NE(judge(log).verdict, verdict::fail) << steps;
  return summary(judge(log, {.strict = true, .ignore = std::move(ignore)}));
}

void expect_broken_alone(const std::string& promise, const std::string& header,
                         const std::string& steps) {
  EXPECT_EQ(strictly(header, steps), promise) << steps;
  EXPECT_EQ(strictly(header, steps, {promise}), "pass") << steps;
}

const std::string one_running = "A submit 1 = accepted; w start 1;";
const std::string two_queued = one_running + "A submit 2 = accepted; A submit 3 = accepted;";

TEST(BreaksAlone, Fifo) {
  expect_broken_alone("fifo", sized(1, 1), two_queued + "w end 1; w run 3; w run 2");
  expect_broken_alone("fifo", sized(1, 1), two_queued + "A shutdown_now = [3,2]; w end 1");
  expect_broken_alone("fifo", sized(1, 1), two_queued + "w end 1; w run 3; A shutdown_now = [2]");
}

TEST(Strict, ShowsARealOvertakingAndNotAWorkerThatWasSlowToStart) {
  const record log = script::parse(
      "A prestart_all = 2; A submit 1 = accepted; A submit 2 = accepted; A submit 3 = accepted;"
      "A submit 4 = accepted; A submit 5 = accepted; v start 2; w run 1; w run 3; w run 5; w run "
      "4; v end 2",
      sized(2, 2));
  EXPECT_EQ(judge(log, {.strict = true}).broken.at(0).what,
            "task 5 overtook task 4, which was queued first");
}

TEST(BreaksAlone, WithinCapacity) {
  expect_broken_alone("within_capacity", sized(1, 1, "1"),
                      two_queued + "w end 1; w run 2; w run 3");
  expect_broken_alone("within_capacity", sized(1, 1, "0"),
                      one_running + "A submit 2 = accepted; w end 1; w run 2");
}

TEST(BreaksAlone, WithinMaxSize) {
  for (const char* capacity : {"null", "0"}) {
    expect_broken_alone("within_max_size", sized(1, 1, capacity),
                        one_running + "A submit 2 = accepted; v run 2; w end 1");
  }
}

TEST(BreaksAlone, QueueIsServed) {
  const record log =
      script::parse(one_running + "w end 1; A submit 2 = accepted; - quiescent", sized(1, 1));
  EXPECT_EQ(summary(judge(log, {.strict = true, .ignore = {"no_task_lost"}})), "queue_is_served");
}

TEST(BreaksAlone, StopInterruptsTasks) {
  const std::string watching = sized(1, 1) + R"(,"interrupts":true)";
  const std::string stopped = one_running + "A shutdown_now = [];";
  expect_broken_alone("stop_interrupts_tasks", watching, stopped + "w end 1");
  EXPECT_EQ(strictly(watching, stopped + "- interrupted 1; w end 1"), "pass");
  EXPECT_EQ(strictly(sized(1, 1), stopped + "w end 1"), "pass") << "the task may never have looked";
}

TEST(Strict, FailsAnAnswerThatTheModelNeverGives) {
  for (const std::string& steps :
       {std::string("A submit 1 = rejected"), one_running + "A submit 2 = rejected",
        one_running + "A submit 2 = error",
        one_running + "A submit 2 = accepted; A remove 2 = false",
        one_running + "A prestart_one = true", one_running + "A interrupt 1 = false",
        std::string("A wait_idle = false"), std::string("A prestart_all = 0"),
        std::string("A shutdown; A submit 1 = discarded")}) {
    EXPECT_EQ(strictly(sized(1, 1, "1"), steps), no_order) << steps;
  }
}

TEST(Strict, LetsASubmitterWaitForRoom) {
  const std::string blocking = sized(1, 1, "0", R"(,"on_reject":"block")");
  EXPECT_EQ(strictly(blocking, one_running + "B >submit 2; w end 1; w run 2; B <submit = accepted"),
            "pass");
}

TEST(Strict, FindsTheOrderOfALawfulRace) {
  const std::string overlapped =
      one_running + "B >submit 2; A submit 3 = accepted; B <submit = accepted; w end 1;";
  EXPECT_EQ(strictly(sized(1, 1), overlapped + "w run 2; w run 3"), "pass");
  EXPECT_EQ(strictly(sized(1, 1), overlapped + "w run 3; w run 2"), "pass");
  // A worker is busy for a while after its task's end, and may be slow to start the next.
  EXPECT_EQ(strictly(sized(1, 1, "0"), one_running + "w end 1; A submit 2 = rejected"), "pass");
  EXPECT_EQ(
      strictly(
          sized(2, 2),
          "A prestart_all = 2; A submit 1 = accepted; A submit 2 = accepted; v run 2; w run 1"),
      "pass");
  // A later task gets an extra worker while an earlier one waits.
  EXPECT_EQ(strictly(sized(1, 2, "1"), two_queued + "v run 3; v run 2; w end 1"), "pass");
  // A start fails: with no worker the submit throws, and behind a live one the task is queued.
  EXPECT_EQ(strictly(sized(2, 2), "A submit 9 = error;" + one_running +
                                      "A submit 2 = accepted; A shutdown_now = [2]; w end 1"),
            "pass");
  // Only a worker that has expired leaves room for a prestart.
  const std::string again = "A prestart_one = true; A prestart_one = true";
  EXPECT_EQ(strictly(sized(1, 1, "null", R"(,"core_timeout":true)"), again), "pass");
  EXPECT_EQ(strictly(sized(1, 1), again), no_order);
  // A worker may bear the identity of a thread that has gone.
  EXPECT_EQ(strictly(sized(1, 1), "A submit 1 = accepted; A run 1; - quiescent"), "pass");
}

// Either of each pair may have been queued first, which makes 2^40 queues.
// Two submits that may have queued in either order, and two runs that do not show which.
void overlap(int first, int second, std::string& submits, std::string& runs) {
  const std::string a = std::to_string(first), b = std::to_string(second);
  submits += "A >submit " + a + "; B submit " + b + " = accepted; A <submit = accepted;";
  runs += "w start " + a + "; v start " + b + "; w end " + a + "; v end " + b + ";";
}

TEST(Strict, FindsAFaultBehindALongQueueOfOverlappingSubmits) {
  std::string submits = "A prestart_all = 2;", runs;
  for (int pair = 0; pair < 40; ++pair) {
    overlap(100 + pair, 200 + pair, submits, runs);
  }
  const auto ending_with = [&](const std::string& rest) {
    const record log = script::parse(submits + runs + rest, sized(2, 2));
    return summary(judge(log, {.strict = true, .budget = 20'000}));
  };
  const std::string held = "A submit 0 = accepted; v start 0;" + two_queued + "w end 1;";
  EXPECT_EQ(ending_with(held + "w run 2; w run 3; v end 0"), "pass");
  EXPECT_EQ(ending_with(held + "w run 3; w run 2; v end 0"), "fifo");
  EXPECT_EQ(ending_with("A submit 1 = rejected"), no_order);
}

// The first submit is held up while a long queue forms, and then turns out to have filled it.
TEST(Strict, RecoversFromAGuessThatShowsLate) {
  std::string steps =
      "A submit 1 = accepted; w start 1; A submit 2 = accepted; v start 2; H >submit 3;";
  std::string runs = "w end 1; w start 3; v end 2; w end 3;";
  for (int task = 100; task < 160; task += 2) {
    overlap(task, task + 1, steps, runs);
  }
  const record log = script::parse(steps + "A submit 4 = rejected; H <submit = accepted;" + runs,
                                   sized(2, 2, "61"));
  EXPECT_EQ(summary(judge(log, {.strict = true, .budget = 20'000})), "pass");
}

TEST(Strict, LetsAnIdleWorkerStayForASubtask) {
  const std::string finishing = sized(2, 2, "null", R"(,"finish_subtasks":true)");
  const std::string closed = "A prestart_all = 2;" + one_running + "A shutdown;";
  EXPECT_EQ(strictly(finishing, closed + "w submit 2 = accepted; w remove 2 = true; w end 1"),
            "pass");
  EXPECT_EQ(strictly(finishing, closed + "w submit 2 = rejected; w end 1"), no_order);
}

TEST(Strict, TakesSizesThatMeanNoLimit) {
  const std::string most = "18446744073709551615";
  EXPECT_EQ(strictly(R"("config":{"core_size":0,"max_size":)" + most + R"(,"queue_capacity":)" +
                         most + "}",
                     one_running + "A set_max_size " + most + "; w end 1"),
            "pass");
}

TEST(Strict, StartsBillionsOfWorkersInFewSteps) {
  const record log = script::parse("A prestart_all = 2000000000; A shutdown; - terminated",
                                   sized(2'000'000'000, 2'000'000'000));
  const judgement found = judge(log, {.strict = true});
  EXPECT_EQ(summary(found), "pass");
  EXPECT_LT(found.states, 10'000U);
}

TEST(Strict, CannotOrderPeriodicTasks) {
  EXPECT_EQ(strictly(sized(1, 1), "A repeat 1; w run 1; w run 1"), "undecided");
}

TEST(Strict, IsUndecidedWhenItsBudgetEnds) {
  const record log = script::parse(two_queued + "A submit 4 = rejected", sized(1, 1));
  EXPECT_EQ(summary(judge(log, {.strict = true, .budget = 1})), "undecided");
  EXPECT_EQ(summary(judge(log, {.strict = true})), no_order);
}

}  // namespace
}  // namespace tidypool::history
