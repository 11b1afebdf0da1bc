#include <gtest/gtest.h>

#include "proptests/pools/logs/tests/script.hpp"

namespace tidypool::history {
namespace {

const std::string with_hook = R"("hook":true)";

std::string judged(const std::string& steps, const std::string& header = "") {
  return summary(judge(script::parse(steps, header)));
}

TEST(BreaksAlone, NoTaskLost) {
  EXPECT_EQ(judged("A submit 1 = accepted; - quiescent"), "no_task_lost");
  EXPECT_EQ(judged("A submit 1 = accepted; A shutdown; - terminated"), "no_task_lost");
  EXPECT_EQ(judged("A submit 1 = accepted; A shutdown; A await_termination = true"),
            "no_task_lost");
  EXPECT_EQ(judged("A submit 1 = accepted; A shutdown_now = []; - terminated; A >wait_idle"),
            "no_task_lost");
  EXPECT_EQ(judged("A submit 1 = accepted; A >shutdown_now; - terminated; - quiescent"),
            "no_task_lost terminates");
  EXPECT_EQ(judged("A >submit 1; B shutdown; - terminated; A <submit = accepted"), "no_task_lost");
  EXPECT_EQ(judged("A submit 1 = accepted; A remove 1 = false; - quiescent"), "no_task_lost");
}

TEST(BreaksAlone, RunsAtMostOnce) {
  for (const std::string fates :
       {"w run 1; w run 1", "w start 1; v start 1", "w run 1; A shutdown_now = [1]",
        "A shutdown_now = [1]; w run 1", "A shutdown_now = [1,1]", "A remove 1 = true; w run 1",
        "A remove 1 = true; B remove 1 = true", "- dropped 1; w run 1",
        "- dropped 1; A shutdown_now = [1]", "A cancel 1 = true; w run 1", "w run 1; A run 1"}) {
    EXPECT_EQ(judged("A submit 1 = accepted;" + fates), "runs_at_most_once") << fates;
  }
  EXPECT_EQ(judged("A >submit 1; A run 1; A <submit = ran_in_caller; w run 1"),
            "runs_at_most_once");
}

TEST(BreaksAlone, RefusedNeverRuns) {
  for (const std::string refused : {"rejected", "discarded", "error"}) {
    EXPECT_EQ(judged("A submit 1 = " + refused + "; w run 1"), "refused_never_runs");
    EXPECT_EQ(judged("A >submit 1; w run 1; A <submit = " + refused), "refused_never_runs");
  }
  EXPECT_EQ(judged("A submit 1 = accepted; w start 1; w submit 2 = rejected; w end 1; w run 2"),
            "refused_never_runs");
}

TEST(BreaksAlone, NoAdmissionAfterShutdown) {
  EXPECT_EQ(judged("A shutdown; B submit 1 = accepted; w run 1"), "no_admission_after_shutdown");
  EXPECT_EQ(judged("A shutdown_now = []; B >submit 1; w run 1"), "no_admission_after_shutdown");
}

TEST(BreaksAlone, TerminatedMeansNoWorkers) {
  for (const std::string rest :
       {"w start 1; - terminated; w end 1", "- terminated; w run 1", "w run 1; - terminated 1",
        "w start 1; A await_termination = true", "- terminated; A shutdown_now = [1]",
        "w run 1; - terminated; A prestart_one = true"}) {
    EXPECT_EQ(judged("A submit 1 = accepted; A shutdown;" + rest), "terminated_means_no_workers")
        << rest;
  }
}

TEST(BreaksAlone, Terminates) {
  EXPECT_EQ(judged("A shutdown; - quiescent", with_hook), "terminates");
  EXPECT_EQ(judged("A shutdown; A >await_termination; - quiescent"), "terminates");
  EXPECT_EQ(
      judged(
          "A submit 1 = accepted; w run 1; A shutdown; A await_termination = false; - quiescent"),
      "terminates");
}

TEST(BreaksAlone, TerminatedOnce) {
  EXPECT_EQ(judged("A shutdown; - terminated; - terminated"), "terminated_once");
  EXPECT_EQ(judged("A shutdown; A await_termination = true; - terminated"), "terminated_once");
  EXPECT_EQ(judged("A shutdown; A await_termination = true", with_hook), "terminated_once");
}

TEST(BreaksAlone, StateOnlyAdvances) {
  EXPECT_EQ(judged("- terminated; A shutdown"), "state_only_advances");
  EXPECT_EQ(judged("A await_termination = true"), "state_only_advances");
  EXPECT_EQ(judged("A shutdown; A await_termination = true; B await_termination = false"),
            "state_only_advances");
}

TEST(BreaksAlone, ShutdownSparesTasks) {
  for (const std::string cause : {"A shutdown", "A interrupt 2 = true", "A finish 1"}) {
    EXPECT_EQ(judged("A submit 1 = accepted; w start 1;" + cause +
                     "; - interrupted 1; w end 1; A shutdown_now = []"),
              "shutdown_spares_tasks")
        << cause;
  }
}

TEST(BreaksAlone, IdleMeansNoTasks) {
  EXPECT_EQ(judged("A submit 1 = accepted; A wait_idle = true; w run 1"), "idle_means_no_tasks");
  EXPECT_EQ(judged("A submit 1 = accepted; w start 1; A wait_idle = true; w end 1"),
            "idle_means_no_tasks");
  EXPECT_EQ(judged("A >submit 1; w start 1; B wait_idle = true"), "idle_means_no_tasks");
  EXPECT_EQ(judged("A submit 1 = accepted; B wait_idle = true; A remove 1 = true"),
            "idle_means_no_tasks");
}

TEST(LawfulRace, IsNeverAFail) {
  for (const char* steps : {
           "A >submit 1; w run 1; A <submit = accepted",
           "A >submit 1; B shutdown; A <submit = accepted; w run 1",
           "A >submit 1; B shutdown; A <submit = rejected",
           "B >shutdown; A submit 1 = rejected; A submit 2 = accepted; w run 2; B <shutdown",
           "A submit 1 = accepted; A shutdown_now = []; w start 1; - interrupted 1; w end 1",
           "A submit 1 = accepted; A >shutdown_now; - terminated; A <shutdown_now = [1]",
           "A submit 1 = accepted; A >shutdown_now; B await_termination = true; A <shutdown_now = "
           "[1]",
           "A >submit 1; B shutdown_now = [1]; - terminated; A <submit = accepted",
           "A submit 1 = accepted; w start 1; A >shutdown_now; - interrupted 1; w end 1; A "
           "<shutdown_now = []",
           "A submit 1 = accepted; w start 1; A >interrupt 1; - interrupted 1; w end 1; A "
           "<interrupt",
           "A >await_termination; B shutdown; A <await_termination = true",
           "A >await_termination; B shutdown; B await_termination = true; A <await_termination = "
           "false",
           "A shutdown; - terminated; A await_termination = false",
           "A >wait_idle; B submit 1 = accepted; A <wait_idle = true; w run 1",
           "A submit 1 = accepted; B >remove 1; A wait_idle = true; B <remove = true",
           "A submit 1 = accepted; B >submit 2; w run 2; A wait_idle = true; - dropped 1; B "
           "<submit = accepted",
           "A >submit 1; B submit 2 = accepted; - dropped 1; A <submit = accepted; w run 2; - "
           "quiescent",
           "B >remove 1; A submit 1 = accepted; B <remove = true; - quiescent",
           "A submit 1 = accepted; A >shutdown_now; B cancel 1 = true; A <shutdown_now = [1]",
           // With no hook and no later wait, the pool may have terminated unseen.
           "A submit 1 = accepted; w start 1; A shutdown; A await_termination = false; w end 1; - "
           "quiescent",
           "A shutdown; - quiescent",
       }) {
    EXPECT_EQ(judged(steps), "pass") << steps;
  }
}

TEST(LawfulRace, ATaskRunByACallerIsOutsideThePromises) {
  for (const char* steps : {
           "A >submit 1; A start 1; B shutdown; - terminated; A end 1; A <submit = ran_in_caller",
           "A >submit 1; A start 1; B wait_idle = true; - interrupted 1; A end 1; A <submit = "
           "ran_in_caller",
           "A >submit 1; other run 1; A <submit = ran_in_caller; - quiescent",
           "A shutdown; - terminated; A >submit 1; A run 1; A <submit = rejected",
           "A submit 1 = rejected; A run 1",
           "A submit 1 = accepted; B shutdown_now = [1]; - terminated; B run 1",
           "A submit 1 = accepted; A submit 2 = accepted; w start 1; w shutdown_now = [2]; w run "
           "2; w end 1",
           "A submit 1 = accepted; A >submit 2; - dropped 1; A run 1; A <submit = accepted; w run "
           "2",
       }) {
    EXPECT_EQ(judged(steps), "pass") << steps;
  }
}

TEST(Worker, StaysOneThoughItMakesACallBetweenTasks) {
  const std::string start = "A submit 1 = accepted; w run 1; w submit 2 = accepted;";
  EXPECT_EQ(judged(start + "A cancel 2 = true; w run 2"), "runs_at_most_once");
  EXPECT_EQ(judged(start + "A shutdown_now = [2]; w run 2"), "runs_at_most_once");
  EXPECT_EQ(judged(start + "w run 2; A submit 3 = rejected; w run 3"), "refused_never_runs");
  EXPECT_EQ(judged(start + "w shutdown_now = [2]; w run 2"), "pass");
  EXPECT_EQ(judged(start + "w run 2; w submit 3 = rejected; w run 3"), "pass");
}

TEST(Hang, IsNotWaivedWithTheLostTaskThatItWaitsFor) {
  for (const std::string call : {"B >submit 2", "B >wait_idle"}) {
    const record log = script::parse("A submit 1 = accepted;" + call + "; - quiescent");
    EXPECT_EQ(summary(judge(log)), "no_task_lost");
    EXPECT_EQ(summary(judge(log, {.ignore = {"no_task_lost"}})), "deadlock");
  }
}

TEST(LawfulRace, OtherExecutorsHabitsAreNoFault) {
  for (const char* steps : {
           "A submit 1 = rejected; A submit 1 = accepted; w run 1; - quiescent",
           "A >submit 1; - dropped 1; A <submit = discarded; - quiescent",
           "A submit 1 = accepted; A shutdown_now = null; - terminated; - quiescent",
           "A submit 1 = accepted; A submit 2 = accepted; w run 2; w run 1",
           "A remove 9 = false; A interrupt 9 = false; A set_core_size; A expire",
       }) {
    EXPECT_EQ(judged(steps), "pass") << steps;
  }
}

TEST(UnfinishedLog, IsUndecidedWhileSomethingIsOwed) {
  for (const char* steps :
       {"", "- quiescent", "A >submit 1", "A submit 1 = accepted",
        "A submit 1 = accepted; w start 1", "A shutdown; A await_termination = false",
        "A submit 1 = accepted; A >shutdown_now; - terminated",
        "A submit 1 = accepted; A >shutdown_now; B wait_idle = true"}) {
    EXPECT_EQ(judged(steps), "undecided") << steps;
  }
  EXPECT_EQ(judged("A shutdown", with_hook), "undecided");
  EXPECT_EQ(judged("A shutdown"), "pass");
  EXPECT_EQ(judged("A shutdown; A >await_termination; - terminated"), "pass");
}

TEST(Quiescent, ACallThatIsStillOpenHangs) {
  for (const std::string call : {"shutdown", "shutdown_now"}) {
    EXPECT_EQ(judged("A >" + call + "; - quiescent"), "terminates");
  }
  EXPECT_EQ(judged("A shutdown; - terminated; B >await_termination; - quiescent"), "terminates");
  for (const std::string call :
       {"submit 2", "remove 1", "wait_idle", "prestart_all", "set_core_size 2"}) {
    EXPECT_EQ(judged("A submit 1 = accepted; w run 1; B >await_termination; A >" + call +
                     "; - quiescent"),
              hang)
        << call;
  }
}

TEST(Quiescent, ACallMayRightlyWait) {
  EXPECT_EQ(judged("A >await_termination; - quiescent"), "pass");
  EXPECT_EQ(judged("A >submit 1; A >await_termination; - quiescent"), "pass");
  EXPECT_EQ(judged("A submit 1 = accepted; A >wait_idle; - quiescent"), "no_task_lost");
}

TEST(Quiescent, ATaskThatStillRunsIsNeverAPassAndBlamesNoPromise) {
  for (const std::string rest :
       {"", "A submit 2 = accepted;", "A shutdown; A >await_termination;"}) {
    EXPECT_EQ(judged("A submit 1 = accepted; w start 1;" + rest + "- quiescent", with_hook),
              "undecided");
  }
  EXPECT_EQ(judged("A >submit 1; A start 1; B shutdown; - terminated; - quiescent"), "undecided");
}

TEST(Periodic, MayRunAnyNumberOfTimes) {
  for (const std::string rest :
       {"w run 1; v run 1; w run 1; - quiescent", "w run 1; w run 1; A shutdown_now = [1]",
        "w run 1; A cancel 1 = true; w run 1", "A shutdown; - terminated",
        "A wait_idle = true; A remove 1 = true"}) {
    EXPECT_EQ(judged("A repeat 1;" + rest), "pass") << rest;
  }
  EXPECT_EQ(judged("A repeat 1; w run 1; w start 1"), "undecided");
}

TEST(Periodic, IsHeldToTheOtherPromises) {
  for (const std::string rest : {"w start 1; v start 1", "A remove 1 = true; w run 1",
                                 "A cancel 1 = true; w run 1; w run 1", "A shutdown_now = [1,1]"}) {
    EXPECT_EQ(judged("A repeat 1; w run 1;" + rest), "runs_at_most_once") << rest;
  }
  EXPECT_EQ(judged("A repeat 1; w run 1; A shutdown; - terminated; w run 1"),
            "terminated_means_no_workers");
  EXPECT_EQ(judged("A repeat 1; - quiescent"), "no_task_lost");
  EXPECT_EQ(judged("A repeat 1; w run 1; w start 1; A wait_idle = true"), "idle_means_no_tasks");
}

TEST(FinishSubtasks, AdmitsOnlyATasksOwnSubmitAndOnlyUntilAStop) {
  const std::string plain = R"("config":{"core_size":1,"max_size":1})";
  const std::string finishing = R"("config":{"core_size":1,"max_size":1,"finish_subtasks":true})";
  const auto late = [](const std::string& calls) {
    return "A submit 1 = accepted; w start 1;" + calls + " submit 2 = accepted; w end 1; w run 2";
  };
  EXPECT_EQ(judged(late("A shutdown; w"), finishing), "pass");
  EXPECT_EQ(judged(late("A shutdown; w"), plain), "no_admission_after_shutdown");
  EXPECT_EQ(judged(late("A shutdown; A"), finishing), "no_admission_after_shutdown");
  EXPECT_EQ(judged(late("A shutdown_now = []; w"), finishing), "no_admission_after_shutdown");
}

TEST(Pass, NamesOnlyWhatTheLogPutToTheTest) {
  const std::vector<std::string_view> tested{"no_task_lost", "runs_at_most_once"};
  EXPECT_EQ(judge(script::parse("A submit 1 = accepted; w run 1", with_hook)).checked, tested);
}

TEST(Waiver, HidesThatPromiseAndNoOther) {
  const record log = script::parse("A shutdown; A submit 1 = accepted; - quiescent");
  EXPECT_EQ(summary(judge(log)), "no_admission_after_shutdown no_task_lost");
  EXPECT_EQ(summary(judge(log, {.ignore = {"no_task_lost"}})), "no_admission_after_shutdown");
  EXPECT_EQ(summary(judge(log, {.ignore = {"no_task_lost", "no_admission_after_shutdown"}})),
            "pass");
}

}  // namespace
}  // namespace tidypool::history
