#include <gmock/gmock.h>

#include <map>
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

// As `summary`, but what is only suspected is named too, with a question mark.
std::string told(const judgement& found) {
  std::string names;
  for (const finding& one : found.owed) {
    if (!one.doubt.empty()) names.append(names.empty() ? "" : " ").append(one.promise).append("?");
  }
  return names.empty() ? summary(found) : names;
}

std::string partly(const std::string& steps, const std::string& header = "") {
  return told(judge(slice_in(script::lines(steps, header))));
}

// The events from `first` up to `last`, with no first line.
record cut(const record& log, std::size_t first, std::size_t last) {
  record slice{.events = {log.events.begin() + std::ptrdiff_t(first),
                          log.events.begin() + std::ptrdiff_t(last)},
               .lists = log.lists};
  mark_as_slice(slice);
  return slice;
}

// Returns how many of 60 pass. Every other one is given the log's first line.
int expect_no_slice_to_fail(const record& log, std::uint32_t seed) {
  EXPECT_NE(judge(log).verdict, verdict::fail);
  const std::size_t size = log.events.size();
  std::mt19937 random(seed);
  int passes = 0;
  for (int round = 0; round < 60; ++round) {
    const std::size_t first = random() % size, last = first + 1 + random() % (size - first);
    record slice = cut(log, first, last);
    if (round % 2 == 0) slice.config = log.config, slice.hook = log.hook;
    const judgement found = judge(slice);
    EXPECT_NE(found.verdict, verdict::fail) << seed << ": " << first << " to " << last << '\n'
                                            << explain(slice, found);
    passes += found.verdict == verdict::pass ? 1 : 0;
  }
  return passes;
}

TEST(Slice, OfALawfulRunOfTheModelNeverFailsAndAsARulePasses) {
  int passes = 0;
  for (std::uint32_t seed = 1; seed <= 500 && !HasFailure(); ++seed) {
    passes += expect_no_slice_to_fail(simulation(seed, model::plain_rules()).run(300), seed);
  }
  EXPECT_GT(passes, 500 * 60 * 95 / 100);
}

// A real thread can be descheduled within a call for as long as a slice lasts.
TEST(Slice, OfARunOfTheRealPoolNeverFails) {
  for (std::uint32_t seed = 1; seed <= 100 && !HasFailure(); ++seed) {
    expect_no_slice_to_fail(harness::storm(seed).last_round(12), seed);
  }
}

// Changes what one event says, or adds or removes some. That may or may not break a promise.
void plant_a_fault(record& log, std::mt19937& random) {
  std::vector<event>& events = log.events;
  const auto place = events.begin() + std::ptrdiff_t(random() % events.size());
  const event chosen = *place;
  const auto later = place + 1 + std::ptrdiff_t(random() % std::size_t(events.end() - place));
  if (chosen.kind == kind::ret && chosen.op == op::submit) {
    place->result = chosen.result == result::accepted ? result::rejected : result::accepted;
  } else if (chosen.kind == kind::ret && chosen.result != result::none && chosen.op != op::remove) {
    place->result = chosen.result == result::yes ? result::no : result::yes;
  } else if (chosen.kind == kind::start && random() % 2 == 0) {
    events.insert(place + 1, {.kind = kind::interrupted, .task = chosen.task});
  } else if (chosen.kind == kind::start) {
    std::erase_if(events,
                  [&](const event& e) { return e.kind >= kind::start && e.task == chosen.task; });
  } else if (chosen.kind == kind::end) {
    events.insert(later, {{.kind = kind::start, .thread = 99, .task = chosen.task},
                          {.kind = kind::end, .thread = 99, .task = chosen.task}});
  } else {
    events.insert(later, {.kind = kind::terminated});
  }
}

// The evidence, and the first line of each call whose return is part of it.
std::pair<std::size_t, std::size_t> extent_of(const finding& fault, const event_index& d) {
  std::size_t first = fault.evidence.front();
  for (const std::size_t at : fault.evidence) {
    if (d.log.events[at].kind == kind::ret)
      first = std::min<std::size_t>(first, d.notes[at].partner);
  }
  return {first, fault.evidence.back() + 1};
}

TEST(Slice, ThatHoldsAWholePlantedFaultNeverPasses) {
  std::map<std::string_view, int> faults;
  for (std::uint32_t seed = 1; seed <= 3'000 && !HasFailure(); ++seed) {
    record log = simulation(seed, model::plain_rules()).run(300);
    std::mt19937 random(seed);
    plant_a_fault(log, random);
    for (const finding& fault : judge(log).broken) {
      ++faults[fault.promise];
      const auto [first, last] = extent_of(fault, event_index(log));
      for (const std::size_t margin : {0, 3, 30}) {
        record slice =
            cut(log, first - std::min(first, margin), std::min(last + margin, log.events.size()));
        slice.hook = log.hook;
        EXPECT_NE(judge(slice).verdict, verdict::pass) << seed << ", " << margin << '\n'
                                                       << explain(log, judge(log));
      }
    }
  }
  EXPECT_THAT(faults, testing::SizeIs(testing::Ge(9)));
}

TEST(Slice, IsUndecidedIfALawfulLogAndAFaultyOneShareIt) {
  struct twins {
    std::string promise, before, lines, after;
  };
  const twins all[] = {
      {"no_task_lost", "B >shutdown_now;",
       "A submit 1 = accepted; A shutdown; A await_termination = true", "; B <shutdown_now = [1]"},
      {"shutdown_spares_tasks", "B >shutdown_now;",
       "A submit 1 = accepted; w start 1; - interrupted 1",
       "; w end 1; - terminated; B <shutdown_now = []"},
      {"no_admission_after_shutdown", "A submit 1 = accepted; w start 1;",
       "A shutdown; w submit 2 = accepted", "; w end 1; w run 2; - terminated"},
      {"terminates", "B shutdown; - terminated;",
       "A shutdown; A await_termination = false; - quiescent", ""},
      {"state_only_advances", "B shutdown;", "- terminated", ""},
      {"refused_never_runs", "B prestart_one = true;", "A submit 1 = rejected; B run 1", ""}};
  const std::string config = R"("config":{"core_size":1,"max_size":1,"finish_subtasks":true})";
  for (const auto& [promise, before, lines, after] : all) {
    const record lawful = script::parse(std::string(before).append(lines).append(after), config);
    const record faulty = script::parse(lines, config);
    EXPECT_EQ(summary(judge(lawful)), "pass");
    EXPECT_EQ(summary(judge(faulty)), promise);
    const std::size_t first = script::parse(before).events.size();
    EXPECT_EQ(told(judge(cut(lawful, first, first + faulty.events.size()))), promise + '?');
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
    ASSERT_NE(found.verdict, verdict::fail) << first << explain(slice, found);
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
      {"no_task_lost?", "A submit 1 = accepted; A shutdown; A await_termination = true"},
      {"no_task_lost", "A submit 1 = accepted; - quiescent"},
      {"runs_at_most_once", "A submit 1 = accepted; w run 1; v run 1"},
      {"refused_never_runs", "A submit 1 = accepted; w run 1; A submit 2 = rejected; w run 2"},
      {"no_admission_after_shutdown?", "A shutdown; B submit 1 = accepted"},
      {"no_admission_after_shutdown", "A shutdown; B submit 1 = accepted; w run 1; - terminated"},
      {"no_admission_after_shutdown", "A shutdown_now = []; B submit 1 = accepted"},
      {"no_admission_after_shutdown", "A await_termination = true; B submit 1 = accepted"},
      {"no_admission_after_shutdown", "- terminated; y submit 1 = accepted"},
      {"terminated_means_no_workers", "A submit 1 = accepted; w start 1; A shutdown; - terminated"},
      {"terminates",
       "A submit 1 = accepted; w run 1; A shutdown; A await_termination = false; - quiescent"},
      {"terminated_once", "A shutdown; - terminated; - terminated"},
      {"state_only_advances",
       "A shutdown; A await_termination = true; A await_termination = false"},
      {"shutdown_spares_tasks?", "A submit 1 = accepted; w start 1; A shutdown; - interrupted 1"},
      {"shutdown_spares_tasks",
       "A submit 1 = accepted; w start 1; - interrupted 1; w end 1; - quiescent"},
      {"idle_means_no_tasks", "A submit 1 = accepted; w start 1; A wait_idle = true"},
      {"deadlock", "A >prestart_one; - quiescent"}};
  for (const auto& [promise, steps] : faults) {
    const record log = script::parse(std::string(before).append(ending).append(steps));
    for (std::size_t first = 0; first <= lead + 2; ++first) {
      EXPECT_EQ(told(judge(cut(log, first, log.events.size()))), promise) << first << ": " << steps;
    }
  }
}

TEST(Slice, JudgesAnEarlierTaskAsFarAsItCan) {
  EXPECT_EQ(partly("w run 7; v end 8; A shutdown_now = [9]; A run 9"), "pass");
  EXPECT_EQ(partly("w run 7; v run 7"), "runs_at_most_once?") << "it may be periodic";
  EXPECT_EQ(partly("A shutdown; - terminated; B run 7"), "terminated_means_no_workers?")
      << "it may have been handed back";
  EXPECT_EQ(partly("v start 7; w end 7; w end 7"), "runs_at_most_once");
  const std::string a_worker = "A submit 1 = accepted; w run 1;";
  EXPECT_EQ(partly(a_worker + "A shutdown_now = [7]; w run 7"), "runs_at_most_once");
  EXPECT_EQ(partly(a_worker + "- terminated; w run 7"), "terminated_means_no_workers");
}

TEST(Slice, TakesNoSubtaskAsProofThatThePoolHadNotShutDown) {
  const std::string ending = "w run 1; - terminated; A shutdown; - quiescent";
  const std::string by_a_task = "w submit 1 = accepted; w end 7;" + ending;
  const std::string sizes = R"("config":{"core_size":1,"max_size":1)";
  EXPECT_EQ(partly(by_a_task), "state_only_advances?") << "the pool may finish subtasks";
  EXPECT_EQ(partly(by_a_task, sizes + R"(,"finish_subtasks":true})"), "state_only_advances?");
  EXPECT_EQ(partly(by_a_task, sizes + "}"), "state_only_advances");
  EXPECT_EQ(partly("A submit 1 = accepted;" + ending), "state_only_advances");
}

TEST(Slice, TakesAnyAcceptedSubmitAsProofThatThePoolHadNotTerminated) {
  const std::string ending = "A shutdown; - quiescent", hook = R"("hook":true)";
  EXPECT_EQ(partly(ending, hook), "terminates?");
  EXPECT_EQ(partly("A submit 1 = rejected;" + ending, hook), "terminates?");
  EXPECT_EQ(partly("A submit 1 = accepted; w run 1;" + ending, hook), "terminates");
  EXPECT_EQ(partly("w submit 1 = accepted; w end 7; w run 1;" + ending, hook), "terminates");
  const record slice = slice_in(script::lines(ending));
  EXPECT_THAT(explain(slice, judge(slice)), testing::HasSubstr("whether the pool has terminated"));
}

TEST(Slice, AsksForTheConfigIfALateSubmitMayBeASubtask) {
  const std::string steps = "A shutdown; w submit 1 = accepted";
  const std::string sizes = R"("config":{"core_size":1,"max_size":1)";
  EXPECT_THAT(judge(slice_in(script::lines(steps))).owed.at(0).doubt,
              testing::HasSubstr("with its config"));
  EXPECT_EQ(partly(steps, sizes + "}"), "no_admission_after_shutdown");
  EXPECT_EQ(partly(steps + "; w end 7", sizes + R"(,"finish_subtasks":true})"), "pass");
}

TEST(Slice, TakesNoCancelAsProofThatTheTaskWasStillQueued) {
  const std::string idle = "A submit 1 = accepted; A wait_idle = true;";
  EXPECT_EQ(partly(idle + "A cancel 1 = true"), "idle_means_no_tasks?");
  EXPECT_EQ(partly(idle + "A remove 1 = true"), "idle_means_no_tasks");
  EXPECT_EQ(partly(idle + "A cancel 1 = true; - quiescent"), "idle_means_no_tasks");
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
