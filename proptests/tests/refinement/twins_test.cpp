// Each fault here is planted twice. In the finer model the proof must reject it, and in the pool
// the watcher must, before the fault has led to anything else.

#include <gtest/gtest.h>

#include <algorithm>
#include <iostream>

#include "models/proof/fine_obligations.hpp"
#include "proptests/tests/mutants/mutants.hpp"
#include "proptests/tests/refinement/programs.hpp"
#include "proptests/tests/refinement/watcher.hpp"

namespace tidypool::refinement {
namespace {

using change = std::function<void(proof::fine_step&)>;
using S = proof::fine_state;
using model::place;

struct twin {
  std::string_view mutant;  // The pool's.
  std::string_view step;
  refinement::change change;
};

change wakes_only(void (*wakes)(S&)) {
  return [=](proof::fine_step& step) { step.wakes = [=](S& s, const auto&) { wakes(s); }; };
}

// The step wakes whom it did, but for the sleepers that this field counts.
change overlooks(proof::number S::* sleepers) {
  return [=](proof::fine_step& step) {
    step.wakes = [=, wakes = step.wakes](S& s, const auto& a) {
      const proof::number left = std::exchange(s.*sleepers, 0);
      wakes(s, a);
      s.*sleepers = left;
    };
  };
}

// The guard is asked about another state than the true one.
change pretends(void (*doctor)(S&)) {
  return [=](proof::fine_step& step) {
    step.guard = [=, guard = step.guard](S s, const auto& a) { return doctor(s), guard(s, a); };
  };
}

void empty_the_queue(S& s) { s.sizes[held_index(place::queue)] = 0; }

void wake_one_and_all_submitters(S& s) {
  call_spinner(s, true);
  wake(s, one_if(s.asleep > 0));
  tell_all_submitters(s);
}

// clang-format off

std::vector<twin> twins() {
  const change no_worker = overlooks(&S::asleep);
  const change no_submitter = overlooks(&S::blocked);
  const change no_idle_waiter = overlooks(&S::idle_waiters);
  return {
      {"wake_not_handed_on", "take", no_worker},
      {"LostWakeUp.NoTaskWaitsWhileAWorkerSleeps", "take", no_worker},
      {"enqueue_wakes_nobody", "submit_queues", no_worker},
      {"shrink_wakes_nobody", "resize", no_worker},
      {"KeepAlive.AWorkerThatBecomesSurplusInItsSleepExpires", "started_busy",
       wakes_only([](S& s) { tell_all_submitters(s); })},
      {"shutdown_wakes_one", "shutdown", wakes_only(wake_one_and_all_submitters)},
      {"sleeper_is_not_notified", "submit_queues",
       wakes_only([](S& s) { call_spinner(s, true); s.searching += one_if(needs_searcher(s)); })},
      {"shortcut_calls_no_spinner", "just_enqueue", wakes_only([](S&) {})},
      {"enqueue_calls_no_spinner", "submit_queues", overlooks(&S::spinning)},
      {"shutdown_calls_no_spinner", "shutdown", overlooks(&S::spinning)},
      {"spinner_does_not_look", "spin_ends", wakes_only([](S& s) { s.asleep += one_if(is_running(s)); })},
      {"timeout_counts_as_search", "sleeper_stirs", wakes_only([](S& s) { s.searching += 1; })},
      {"keep_alive_ignored", "sleep", wakes_only([](S& s) { s.untimed = true; })},
      {"check_then_sleep", "sleep", pretends(empty_the_queue)},
      {"LostWakeUp.EveryTaskRunsBeforeTheDestructorReturns", "sleep", pretends(empty_the_queue)},
      {"retire_races_submit", "retire_expired", pretends(empty_the_queue)},
      {"KeepAlive.ATaskSubmittedAsTheOnlyWorkerExpiresRuns", "retire_expired", pretends(empty_the_queue)},

      {"finish_wakes_no_submitter", "finish", no_submitter},
      {"finish_wakes_no_submitter", "finish_and_take", no_submitter},
      {"remove_wakes_no_submitter", "remove", no_submitter},
      {"start_wakes_no_submitter", "started_idle", no_submitter},
      {"failed_start_wakes_nobody", "start_fails_refused", no_submitter},
      {"resize_wakes_no_submitter", "resize", no_submitter},
      {"retire_wakes_no_submitter", "retire_expired", no_submitter},
      {"ShutdownHang.TheDestructorRefusesABlockedSubmitter", "shutdown", no_submitter},
      {"OutOfMemory.ABlockedSubmitterThatFailsLeavesItsPlaceToTheNext", "submit_throws", no_submitter},

      {"finish_ends_no_wait", "finish", no_idle_waiter},
      {"remove_ends_no_wait", "remove", no_idle_waiter},
      {"failed_start_ends_no_wait", "start_fails_refused", no_idle_waiter},
      {"stop_ends_no_wait", "shutdown_now", no_idle_waiter},
      {"termination_ends_no_wait", "terminate", overlooks(&S::end_waiters)},
      {"wait_trusts_wake_up", "wait_idle", pretends([](S& s) { s = {}; })},

      {"shortcut_ignores_state", "just_enqueue", pretends([](S& s) { s.state = model::run_state::running; })},
      {"shortcut_behind_a_start", "just_enqueue", pretends([](S& s) { s.starting -= 1; s.busy += 1; })},
      {"shortcut_overfills", "just_enqueue", pretends([](S& s) { s.bounded = false; })},
      {"shortcut_wakes_nobody", "just_enqueue", pretends([](S& s) { s.asleep = 0; })},
      {"AdmissionSurprise.ABusyQueueDoesNotStandInForAWorker", "just_enqueue",
       pretends([](S& s) { s.core_size = s.max_size = 0; })},
      {"shortcut_keeps_surplus", "finish_and_take", pretends([](S& s) { s.max_size = s.live(); })},
      {"head_misses_a_removal", "remove",
       wakes_only([](S& s) { tell_one_submitter(s, true); tell_if_idle(s); s.head_sees += 1; })},
  };
}

// clang-format on

// A sample run that fails is not counted. What is true of the other steps is not asked again.
bool is_refuted(const twin& fault) {
  proof::fine_steps steps = proof::term_steps();
  fault.change(model::step_named(steps, fault.step));
  std::vector<proof::query> queries = proof::fine_queries(steps);
  std::erase_if(queries,
                [&](const proof::query& q) { return q.seeks_run() || q.step != fault.step; });
  return std::ranges::count(proof::discharge(queries), proof::answer::refuted) > 0;
}

TEST(Twins, TheProofRejectsEach) {
  EXPECT_FALSE(is_refuted({"none", "take", [](proof::fine_step&) {}}));
  for (const twin& each : twins()) EXPECT_TRUE(is_refuted(each)) << each.mutant;
}

TEST(Twins, TheWatcherCatchesEachInThePool) {
  for (const twin& each : twins()) {
    mutants::choose(each.mutant);
    const scheduler::result found = watch_programs(20'000);
    EXPECT_EQ(found.broken(), std::vector<std::string>{follows_finer_model}) << each.mutant;
    std::cout << each.mutant << ": schedule " << found.schedules << '\n';
  }
  mutants::choose("");
}

}  // namespace
}  // namespace tidypool::refinement
