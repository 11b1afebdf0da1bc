#include <gmock/gmock.h>

#include <random>
#include <sstream>

#include "proptests/pools/judge/write.hpp"
#include "proptests/pools/logs/page/page.hpp"
#include "proptests/pools/logs/slice.hpp"
#include "proptests/pools/logs/tests/script.hpp"
#include "proptests/pools/logs/tests/simulation.hpp"
#include "proptests/pools/shipped/storm.hpp"

namespace tidypool::history {
namespace {

record slice_in(const std::string& text) {
  jsonl::reader input("slice", text);
  return read_slice(input);
}

std::string partly(const std::string& steps, const std::string& header = "") {
  return summary(judge(slice_in(script::lines(steps, header))));
}

// The events from `first` up to `last`, with no first line.
record cut(const record& log, std::size_t first, std::size_t last) {
  record slice{.events = {log.events.begin() + std::ptrdiff_t(first),
                          log.events.begin() + std::ptrdiff_t(last)},
               .lists = log.lists};
  mark_as_slice(slice);
  return slice;
}

// One assumption: a slice that shows a shutdown does not lie wholly within a call that takes or
// interrupts its tasks. The same lines would show a fault in a log that lacks the call.
bool hides_the_cause(const std::string& broken, const event_index& d, std::size_t first,
                     std::size_t last) {
  for (moment at = 0; at < first; ++at) {
    if (d[at].kind != kind::call || d.partner(at) < last) continue;
    const op what = d[at].op;
    const bool evicts =
        what == op::submit && d.log.config->on_reject == model::policy::discard_oldest;
    const bool takes = evicts || what == op::shutdown_now || info(what).rule == model::rule::remove;
    const bool interrupts = what == op::shutdown_now || what == op::interrupt;
    if (broken == "no_task_lost" ? takes : broken == "shutdown_spares_tasks" && interrupts)
      return true;
  }
  return false;
}

void expect_slices_to_pass(const record& log, std::uint32_t seed, bool allows_for_assumptions) {
  ASSERT_NE(judge(log).verdict, verdict::fail);
  const event_index d(log);
  std::mt19937 random(seed);
  for (int round = 0; round < 60; ++round) {
    const std::size_t first = random() % d.size(), last = first + 1 + random() % (d.size() - first);
    record slice = cut(log, first, last);
    judgement found = judge(slice);
    if (allows_for_assumptions) {
      const std::string broken = summary(found);
      if (hides_the_cause(broken, d, first, last)) continue;
      // The other: with no config, it does not lie wholly within a task that submits.
      if (log.config->finish_subtasks && broken == "no_admission_after_shutdown") {
        slice.config = log.config;
        found = judge(slice);
      }
    }
    ASSERT_EQ(found.verdict, verdict::pass) << seed << ": " << first << " to " << last << '\n'
                                            << explain(slice, found);
  }
}

TEST(Slice, OfALawfulRunOfTheModelPasses) {
  for (std::uint32_t seed = 1; seed <= 500 && !HasFailure(); ++seed) {
    expect_slices_to_pass(simulation(seed, model::plain_rules()).run(300), seed, false);
  }
}

// A real thread can be descheduled within a call for as long as a slice lasts.
TEST(Slice, OfARunOfTheRealPoolPasses) {
  for (std::uint32_t seed = 1; seed <= 100 && !HasFailure(); ++seed) {
    expect_slices_to_pass(harness::storm(seed).last_round(12), seed, true);
  }
}

// Why those assumptions are needed: no verdict on these lines is right for both of their logs.
TEST(Slice, MayBeTheSameInALawfulLogAndInAFaultyOne) {
  struct twins {
    std::string promise, before, lines, after;
  };
  const twins all[] = {
      {"no_task_lost", "B >shutdown_now;",
       "A submit 1 = accepted; A shutdown; A await_termination = true", "; B <shutdown_now = [1]"},
      {"shutdown_spares_tasks", "B >shutdown_now;",
       "A submit 1 = accepted; w start 1; A shutdown; - interrupted 1; w end 1; - terminated",
       "; B <shutdown_now = []"},
      {"no_admission_after_shutdown", "A submit 1 = accepted; w start 1;",
       "A shutdown; w submit 2 = accepted", "; w end 1; w run 2; - terminated"}};
  const std::string config = R"("config":{"core_size":1,"max_size":1,"finish_subtasks":true})";
  for (const auto& [promise, before, lines, after] : all) {
    const record lawful = script::parse(std::string(before).append(lines).append(after), config);
    const record faulty = script::parse(lines, config);
    EXPECT_EQ(summary(judge(lawful)), "pass");
    EXPECT_EQ(summary(judge(faulty)), promise);
    const std::size_t first = script::parse(before).events.size();
    EXPECT_EQ(summary(judge(cut(lawful, first, first + faulty.events.size()))), promise);
  }
}

TEST(Slice, MayBeCutAtAnyByte) {
  const std::string whole = script::lines(
      "A repeat 1; w run 1; A >submit 2; A run 2; A <submit = ran_in_caller; w run 1; A submit 3 = "
      "accepted; B shutdown_now = [3]; - terminated; B run 3; A await_termination = true; - "
      "quiescent",
      R"("hook":true)");
  std::mt19937 random(1);
  for (std::size_t first = 0; first < whole.size(); ++first) {
    const record slice = slice_in(whole.substr(first, random() % whole.size()));
    const judgement found = judge(slice);
    ASSERT_EQ(found.verdict, slice.events.empty() ? verdict::undecided : verdict::pass)
        << first << explain(slice, found);
    ASSERT_THAT(html_page(slice, found, "slice"), testing::HasSubstr("</html>"));
  }
}

TEST(Slice, IsRefusedIfALineInItsMiddleIsTorn) {
  const std::string line = R"({"event":"terminated"})"
                           "\n";
  EXPECT_THROW(slice_in(line + "{\"event\n" + line), jsonl::input_error);
}

TEST(Slice, IsRefusedIfALineAtItsEdgeIsWholeButWrong) {
  const std::string line = script::lines("A submit 1 = accepted");
  EXPECT_THROW(slice_in(line + R"({"event":"quiescent",})"), jsonl::input_error);
  EXPECT_THROW(slice_in("{'hook':true}\r\n" + line), jsonl::input_error);
  EXPECT_THAT(slice_in(line + R"({"event":"start","thread":"w})").torn_lines, testing::SizeIs(1));
}

TEST(Slice, TakesAWholeNumberWithAPointForThatName) {
  const record slice = slice_in(R"({"event":"start","thread":-2.0,"task":7.0}
{"event":"end","thread":-2,"task":7})");
  EXPECT_THAT(slice.thread_names, testing::ElementsAre("-2"));
  EXPECT_THAT(slice.task_names, testing::ElementsAre("7"));
}

// Each is put into the middle of a lawful run, of which a slice is then taken around it.
TEST(Slice, ShowsAFaultThatLiesWithinIt) {
  const std::string before =
      "X submit 10 = accepted; y start 10; X submit 11 = accepted; Z >submit 12; y end 10; y start "
      "11;";
  const std::size_t lead = script::parse(before).events.size();
  const std::string ending = "y end 11; Z <submit = rejected;";
  const std::pair<std::string, std::string> faults[] = {
      {"no_task_lost", "A submit 1 = accepted; A shutdown; A await_termination = true"},
      {"no_task_lost", "A submit 1 = accepted; - quiescent"},
      {"runs_at_most_once", "A submit 1 = accepted; w run 1; v run 1"},
      {"refused_never_runs", "A submit 1 = rejected; w run 1"},
      {"no_admission_after_shutdown", "A shutdown; B submit 1 = accepted"},
      {"no_admission_after_shutdown", "A await_termination = true; B submit 1 = accepted"},
      {"no_admission_after_shutdown", "- terminated; y submit 1 = accepted"},
      {"terminates", "A shutdown; A await_termination = false; - quiescent"},
      {"terminated_means_no_workers", "A submit 1 = accepted; w start 1; A shutdown; - terminated"},
      {"terminates",
       "A submit 1 = accepted; w run 1; A shutdown; A await_termination = false; - quiescent"},
      {"terminated_once", "A shutdown; - terminated; - terminated"},
      {"state_only_advances",
       "A shutdown; A await_termination = true; A await_termination = false"},
      {"shutdown_spares_tasks", "A submit 1 = accepted; w start 1; A shutdown; - interrupted 1"},
      {"idle_means_no_tasks", "A submit 1 = accepted; w start 1; A wait_idle = true"},
      {"deadlock", "A >prestart_one; - quiescent"}};
  for (const auto& [promise, steps] : faults) {
    const record log = script::parse(std::string(before).append(ending).append(steps));
    for (std::size_t first = 0; first <= lead + 2; ++first) {
      EXPECT_EQ(summary(judge(cut(log, first, log.events.size()))), promise)
          << first << ": " << steps;
    }
  }
}

TEST(Slice, JudgesAnEarlierTaskAsFarAsItCan) {
  EXPECT_EQ(partly("w run 7; v run 7"), "pass") << "it may be periodic";
  EXPECT_EQ(partly("- terminated; B run 7"), "pass") << "it may have been handed back";
  EXPECT_EQ(partly("v start 7; w end 7; w end 7"), "runs_at_most_once");
  EXPECT_EQ(partly("A shutdown_now = [7]; w run 7"), "runs_at_most_once");
  EXPECT_EQ(partly("A submit 1 = accepted; w run 1; - terminated; w run 7"),
            "terminated_means_no_workers");
}

TEST(Slice, TakesNoSubtaskAsProofThatThePoolHadNotShutDown) {
  const std::string ending = "w run 1; - terminated; A shutdown; - quiescent";
  const std::string by_a_task = "w submit 1 = accepted; w end 7;" + ending;
  const std::string sizes = R"("config":{"core_size":1,"max_size":1)";
  EXPECT_EQ(partly(by_a_task), "pass") << "the pool may finish subtasks";
  EXPECT_EQ(partly(by_a_task, sizes + R"(,"finish_subtasks":true})"), "pass");
  EXPECT_EQ(partly(by_a_task, sizes + "}"), "state_only_advances");
  EXPECT_EQ(partly("A submit 1 = accepted;" + ending), "state_only_advances");
}

TEST(Slice, TakesAnyAcceptedSubmitAsProofThatThePoolHadNotTerminated) {
  const std::string ending = "A shutdown; - quiescent", hook = R"("hook":true)";
  EXPECT_EQ(partly(ending, hook), "pass");
  EXPECT_EQ(partly("A submit 1 = rejected;" + ending, hook), "pass");
  EXPECT_EQ(partly("B <await_termination = false;" + ending, hook), "pass");
  const record slice = slice_in(script::lines(ending, hook));
  EXPECT_THAT(explain(slice, judge(slice)), testing::HasSubstr("whether the pool has terminated"));
  EXPECT_EQ(partly("A submit 1 = accepted; w run 1;" + ending, hook), "terminates");
  EXPECT_EQ(partly("w submit 1 = accepted; w end 7; w run 1;" + ending, hook), "terminates");
}

TEST(Slice, AsksForTheConfigIfALateSubmitMayBeASubtask) {
  const std::string steps = "A shutdown; w submit 1 = accepted";
  const record slice = slice_in(script::lines(steps));
  EXPECT_THAT(explain(slice, judge(slice)), testing::HasSubstr("give the slice its config"));
  EXPECT_EQ(partly(steps, R"("config":{"core_size":1,"max_size":1,"finish_subtasks":true})"),
            "pass");
}

TEST(Slice, TakesNoCancelAsProofThatTheTaskWasStillQueued) {
  const std::string idle = "A submit 1 = accepted; A wait_idle = true;";
  EXPECT_EQ(partly("B >shutdown_now;" + idle + "A cancel 1 = true"), "pass");
  EXPECT_EQ(partly(idle + "A cancel 1 = true"), "pass") << "that call may span the slice";
  EXPECT_EQ(partly(idle + "A remove 1 = true"), "idle_means_no_tasks");
  EXPECT_EQ(partly(idle + "A cancel 1 = true; - quiescent"), "idle_means_no_tasks");
}

TEST(Slice, SaysThatAHiddenCallCouldExplainAnInterrupt) {
  const std::string steps =
      "A submit 1 = accepted; w start 1; A shutdown; w interrupted 1; w end 1";
  const auto report = [](const std::string& text) {
    const record slice = slice_in(script::lines(text));
    EXPECT_EQ(summary(judge(slice)), "shutdown_spares_tasks");
    return explain(slice, judge(slice));
  };
  const auto hedges = testing::HasSubstr("unless a call that spans the whole log");
  EXPECT_THAT(report(steps), hedges);
  EXPECT_THAT(report(steps + "; - quiescent"), testing::Not(hedges));
}

TEST(Slice, SaysWhatItLeavesOpen) {
  const record slice = slice_in(script::lines("w end 7; A submit 1 = accepted") + "{\"eve");
  EXPECT_THAT(explain(slice, judge(slice)),
              testing::AllOf(testing::StartsWith("PASS: no promise is broken in 3 events"),
                             testing::HasSubstr("task 1 was accepted and has yet to run (line 3)"),
                             testing::HasSubstr("1 task submitted earlier"),
                             testing::HasSubstr("line 5, which is cut")));
  EXPECT_THAT(judge(slice).checked, testing::Not(testing::Contains("no_task_lost")));
}

TEST(Slice, IsOrderedOnlyFromItsFirstLineAndNeverFailsForThat) {
  const auto strictly = [](const std::string& steps) {
    return summary(judge(slice_in(script::lines(steps, R"("config":{"core_size":1,"max_size":1})")),
                         {.strict = true}));
  };
  EXPECT_EQ(strictly("A submit 1 = accepted; w start 1"), "pass");
  EXPECT_EQ(strictly("A prestart_one = false"), "undecided");
  EXPECT_EQ(strictly("w end 7; A prestart_one = false"), "pass");
}

}  // namespace
}  // namespace tidypool::history
