// What the JDK's recordings cannot show: the steps inside a call, and the options that it lacks.

#include "models/pool.hpp"

#include <gmock/gmock.h>

#include <stdexcept>

#include "models/promise.hpp"
#include "models/settled_pool.hpp"

namespace tidypool::model {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

rule submit(pool& p, task t) {
  const rule r = p.submit_rule();
  p.fire(r, {.task = t});
  return r;
}

TEST(Model, TablesFollowTheirEnumerations) {
  for (std::size_t i = 0; i < rules.size(); ++i) EXPECT_EQ(rules[i].id, rule(i));
  for (std::size_t i = 0; i < promises.size(); ++i) {
    EXPECT_EQ(promise_named(name(promise(i))), promise(i));
  }
  EXPECT_EQ(promise_named("no_such_promise"), std::nullopt);
}

TEST(Model, RefusesInvalidSizes) {
  EXPECT_THROW(pool({.core_size = 2, .max_size = 1}), std::invalid_argument);
  EXPECT_THROW(pool({.core_size = 0, .max_size = 0}), std::invalid_argument);
  EXPECT_THROW(pool({.queue_capacity = -1}), std::invalid_argument);
  EXPECT_FALSE(settled_pool({}).resize(2, 1));
}

TEST(Model, RefusesAStepThatIsNotEnabled) {
  EXPECT_THROW(pool({}).fire(rule::take), std::logic_error);
}

TEST(Model, ATaskIsQueuedOnlyBehindALiveWorker) {
  pool p({});
  EXPECT_EQ(submit(p, 1), rule::submit_starts_core);
  EXPECT_EQ(submit(p, 2), rule::submit_waits);
  EXPECT_THAT(p.fire(rule::start_fails_refused, {.task = 1}),
              ElementsAre(arrival{1, place::start_failed}));
  EXPECT_EQ(submit(p, 2), rule::submit_starts_core);
}

TEST(Model, AFailedStartQueuesItsTaskBehindALiveWorker) {
  pool p({.core_size = 2, .max_size = 2});
  submit(p, 1);
  submit(p, 2);
  p.fire(rule::started_busy, {.task = 1});
  EXPECT_FALSE(p.enabled(rule::start_fails_refused, {.task = 2}));
  p.fire(rule::start_fails_queued, {.task = 2});
  EXPECT_THAT(p->queue, ElementsAre(2));
}

TEST(Model, AFirstTaskRunsAfterStopAndIsInterrupted) {
  pool p({});
  submit(p, 1);
  EXPECT_THAT(p.fire(rule::shutdown_now), IsEmpty());
  p.fire(rule::started_busy, {.task = 1});
  EXPECT_THAT(p->running, ElementsAre(1));
  EXPECT_THAT(p->interrupted, ElementsAre(1));
}

TEST(Model, AHandlerIsGivenTheTaskInEveryState) {
  pool p({.queue_capacity = 0, .on_reject = policy::handler});
  submit(p, 1);
  EXPECT_EQ(submit(p, 2), rule::policy_handler);
  p.fire(rule::shutdown);
  EXPECT_EQ(submit(p, 3), rule::policy_handler);
}

TEST(Model, StepsThatCommuteReachOneValue) {
  pool a({.core_size = 2, .max_size = 2});
  pool b = a;
  for (const task t : {1, 2}) submit(a, t);
  EXPECT_NE(a, b);
  EXPECT_NE(a.hash(), b.hash());
  for (const task t : {2, 1}) submit(b, t);
  EXPECT_EQ(a, b);
  EXPECT_EQ(a.hash(), b.hash());
}

TEST(SettledModel, GrowFirstGrowsOnlyWhenNoWorkerIsFree) {
  settled_pool p({.core_size = 1, .max_size = 3, .grow_first = true});
  p.submit(1);
  p.finish(1);
  p.submit(2);
  EXPECT_EQ(p->workers(), 1);
  for (const task t : {3, 4, 5}) p.submit(t);
  EXPECT_THAT(p->running, ElementsAre(2, 3, 4));
  EXPECT_THAT(p->queue, ElementsAre(5));
  EXPECT_EQ(p.fired()[std::size_t(rule::submit_starts_extra)], 2U);
}

TEST(SettledModel, ABlockedSubmitEndsWithRoomOrWithShutdown) {
  settled_pool p({.queue_capacity = 0, .on_reject = policy::block});
  p.submit(1);
  EXPECT_EQ(p.submit(2), admission::blocked);
  p.finish(1);
  EXPECT_EQ(p.answer(2), admission::accepted);
  EXPECT_EQ(p.submit(3), admission::blocked);
  p.shutdown();
  EXPECT_EQ(p.answer(3), admission::rejected);
  EXPECT_THAT(p.blocked(), IsEmpty());
}

TEST(SettledModel, DiscardOldestOnAHandOffQueueDiscardsTheNewTask) {
  settled_pool p({.queue_capacity = 0, .on_reject = policy::discard_oldest});
  p.submit(1);
  EXPECT_EQ(p.submit(2), admission::discarded);
}

TEST(Model, ATrySubmitMeetsNoPolicy) {
  for (std::size_t i = 0; i < policy_names.size(); ++i) {
    pool p({.queue_capacity = 0, .on_reject = policy(i)});
    EXPECT_EQ(p.submit_rule({.trying = true}), rule::submit_starts_core);
    p.fire(rule::submit_starts_core, {.task = 1});
    EXPECT_EQ(p.submit_rule({.trying = true}), rule::policy_abort);
    p.fire(rule::shutdown);
    EXPECT_EQ(p.submit_rule({.trying = true}), rule::late_reject);
  }
}

TEST(SettledModel, OnlyASubtaskOutlivesShutdownAndNoneOutlivesShutdownNow) {
  for (const bool finish_subtasks : {false, true}) {
    settled_pool p({.finish_subtasks = finish_subtasks});
    p.submit(1);
    p.shutdown();
    EXPECT_EQ(p.submit(2), admission::rejected);
    EXPECT_EQ(p.submit(3, /*subtask=*/true),
              finish_subtasks ? admission::accepted : admission::rejected);
    p.shutdown_now();
    EXPECT_EQ(p.submit(4, /*subtask=*/true), admission::rejected);
  }
}

TEST(SettledModel, TheDestructorTakesSubtasksUntilAShutdownCall) {
  settled_pool p({});
  p.submit(1);
  p.close();
  EXPECT_EQ(p.submit(2), admission::rejected);
  EXPECT_EQ(p.submit(3, /*subtask=*/true), admission::accepted);
  p.shutdown();
  p.close();
  EXPECT_EQ(p.submit(4, /*subtask=*/true), admission::rejected);
}

TEST(SettledModel, ASubtaskStaysBlockedThroughShutdown) {
  settled_pool p({.core_size = 2,
                  .max_size = 2,
                  .queue_capacity = 0,
                  .on_reject = policy::block,
                  .finish_subtasks = true});
  for (const task t : {1, 2}) p.submit(t);
  p.submit(3, /*subtask=*/true);
  p.submit(4);
  p.shutdown();
  EXPECT_THAT(p.blocked(), ElementsAre(3));
  p.finish(2);
  EXPECT_EQ(p.answer(3), admission::accepted);
}

TEST(SettledModel, ASubtaskWhoseStartFailsInShutdownIsQueued) {
  settled_pool p({.core_size = 2, .max_size = 2, .finish_subtasks = true});
  p.submit(1);
  p.shutdown();
  p.set_starts_fail(true);
  EXPECT_EQ(p.submit(2, /*subtask=*/true), admission::accepted);
  EXPECT_THAT(p->queue, ElementsAre(2));
}

// A new call fails here until settled_pool has a method for it.
TEST(SettledModel, HasAMethodForEachCallAndEvent) {
  settled_pool p({.core_size = 2, .max_size = 2});
  p.set_starts_fail(true);
  p.prestart_one();
  p.submit(1);
  p.set_starts_fail(false);
  p.submit(2);
  p.set_starts_fail(true);
  p.submit(3);
  p.remove(3);
  p.interrupt(2);
  p.finish(2);
  p.wait_idle();
  p.resize(1, 1);
  p.set_core_timeout(true);
  p.expire();
  p.set_starts_fail(false);
  p.submit(5);
  p.close();
  p.shutdown();
  p.shutdown_now();
  p.finish(5);
  p.await_termination();
  for (const rule_label& r : rules) {
    if (r.kind != rule_kind::call && r.kind != rule_kind::event) continue;
    EXPECT_GT(p.fired()[std::size_t(r.id)], 0U) << r.name;
  }
}

TEST(SettledModel, AnInterruptEndsWithItsTask) {
  settled_pool p({});
  p.submit(1);
  p.submit(2);
  EXPECT_FALSE(p.interrupt(2));
  EXPECT_TRUE(p.interrupt(1));
  p.finish(1);
  EXPECT_THAT(p->interrupted, IsEmpty());
  EXPECT_THAT(p.ever_interrupted(), ElementsAre(1));
}

}  // namespace
}  // namespace tidypool::model
