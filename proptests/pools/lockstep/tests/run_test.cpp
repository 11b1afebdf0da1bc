#include <gtest/gtest.h>

#include "proptests/pools/lockstep/campaign.hpp"
#include "proptests/pools/lockstep/decode.hpp"
#include "proptests/pools/lockstep/gated_executor.hpp"
#include "proptests/pools/lockstep/model_executor.hpp"
#include "proptests/pools/lockstep/scenarios.hpp"

namespace tidypool::harness {
namespace {

void expect_reproduces_the_jdk(executor& subject) {
  const tally total = run_scenarios(jdk_recordings(), subject);
  EXPECT_EQ(total.agreed, 300U) << report_of(total, "the recordings");
  EXPECT_EQ(total.steps, 6501U);
  EXPECT_TRUE(total.unobserved.empty());
}

TEST(Recordings, TheModelReproducesEveryField) {
  model_executor model;
  expect_reproduces_the_jdk(model);
}

TEST(Recordings, ThePoolReproducesEveryField) {
  gated_executor pool;
  expect_reproduces_the_jdk(pool);
}

scenario stop_with_two_queued() {
  return completed({.steps = {{.op = op::submit, .task = 1},
                              {.op = op::submit, .task = 2},
                              {.op = op::submit, .task = 3},
                              {.op = op::shutdown_now}}},
                   abilities::standard(""));
}

TEST(Run, AChangeInAnyFieldFailsAtItsStep) {
  gated_executor pool;
  const scenario original = stop_with_two_queued();
  ASSERT_EQ(original.steps.back().expect.size(), 9U);
  for (const auto& entry : original.steps.back().expect) {
    scenario changed = original;
    reading& value = changed.steps.back().expect[entry.first];
    if (auto* const number = std::get_if<count>(&value)) ++*number;
    if (auto* const list = std::get_if<tasks>(&value)) list->push_back(9);
    if (auto* const state = std::get_if<std::string>(&value)) *state = "STOP";
    const failure fault = run(changed, pool).fault.value();
    EXPECT_EQ(fault.step_number, 4U);
    EXPECT_EQ(differences(fault.expected, fault.seen), std::vector{entry.first});
  }
}

TEST(Run, AFieldThatExpectLeavesOutIsNotCompared) {
  model::plain_rulebook book = model::plain_rules();
  book.set_guard(model::rule::tidy, [](const model::plain_state&) { return false; });
  model_executor never_ends(book);
  scenario sparse = stop_with_two_queued();
  EXPECT_EQ(run(sparse, never_ends).end, run_end::failed);
  sparse.steps.back().expect.erase(field::state);
  sparse.steps.back().expect.erase(field::terminated_calls);
  EXPECT_EQ(run(sparse, never_ends).end, run_end::agreed);
}

TEST(Run, WhatADriverExcludesIsSkippedOrCut) {
  const auto run_without = [](auto remove_ability) {
    abilities can = abilities::standard("");
    remove_ability(can);
    model_executor narrow(model::plain_rules(), can);
    const run_result result = run(stop_with_two_queued(), narrow);
    return std::pair(result.end, result.steps_agreed);
  };
  const std::pair<run_end, std::size_t> skipped(run_end::skipped, 0);
  const std::pair<run_end, std::size_t> cut(run_end::cut, 3);
  EXPECT_EQ(run_without([](abilities& can) { can.queues.erase("unbounded"); }), skipped);
  EXPECT_EQ(run_without([](abilities& can) { can.ops.erase("submit"); }), skipped);
  EXPECT_EQ(run_without([](abilities& can) { can.ops.erase("shutdown_now"); }), cut);
  EXPECT_EQ(run_without([](abilities& can) { can.interrupts = false; }), cut);
}

TEST(Run, OnlyPromisesThatWereAtStakeCountAsTested) {
  model_executor model;
  scenario one_submit = stop_with_two_queued();
  one_submit.steps.resize(1);
  EXPECT_EQ(run(one_submit, model).tested,
            (promise_set{model::promise::no_task_lost, model::promise::within_max_size}));
}

// The shipped pool, with the option set as given whatever a scenario asks for.
class fixed_on_subtasks : public gated_executor {
 public:
  explicit fixed_on_subtasks(bool finishes) : finishes_(finishes) {}

  reply start(const config& asked) override {
    config settings = asked;
    settings.finish_subtasks = finishes_;
    return gated_executor::start(settings);
  }

 private:
  bool finishes_;
};

TEST(Conform, CatchesAPoolThatAlwaysOrNeverFinishesSubtasks) {
  for (const bool finishes : {false, true}) {
    fixed_on_subtasks subject(finishes);
    const check::report found = report_of(conform({}, subject), "");
    EXPECT_EQ(found.verdict, check::verdict::fail) << found;
    EXPECT_NE(found.text.find("from task"), std::string::npos) << found;
    EXPECT_EQ(std::ranges::count(found.broken, "no_admission_after_shutdown"), finishes) << found;
  }
}

class fails_once : public model_executor {
 public:
  reply perform(const step& next) override {
    if (++steps_ == 50) throw breakdown("crash", "a passing trouble");
    return model_executor::perform(next);
  }

 private:
  int steps_ = 0;
};

TEST(Shrink, AFailureThatDoesNotRepeatStillFailsAndSaysSo) {
  fails_once subject;
  const tally total = conform({}, subject);
  ASSERT_EQ(total.failures.size(), 1U);
  EXPECT_TRUE(total.failures.front().note.starts_with("not shrunk"));
}

}  // namespace
}  // namespace tidypool::harness
