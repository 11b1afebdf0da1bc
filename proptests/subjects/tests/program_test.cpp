#include <gtest/gtest.h>

#include <set>

#include "proptests/pools/program/generate.hpp"
#include "proptests/pools/program/payload.hpp"
#include "proptests/pools/program/shrink.hpp"

namespace tidypool::harness {
namespace {

abilities subject_with(unsigned bits) {
  abilities can;
  can.add(op::submit), can.add(op::sleep);
  for (const op call :
       {op::shutdown, op::shutdown_now, op::await_termination, op::wait_idle, op::await_tasks}) {
    if (std::exchange(bits, bits / 2) % 2 != 0) can.add(call);
  }
  can.idles_at_shutdown = can.has(op::wait_idle);
  return can;
}

const abilities every_call = subject_with(31);

bool survives(const program& p) { return decode_for_subject(encode_for_subject(p)).has_value(); }

TEST(SubjectProgram, IsFairAndAsksOnlyForWhatTheSubjectHas) {
  for (unsigned bits = 0; bits < 32; ++bits) {
    const abilities can = subject_with(bits);
    for (std::uint64_t number = 0; number < 200; ++number) {
      const program p = subject_program(can, number);
      ASSERT_TRUE(is_fair(p) && !has_onlooker(p)) << describe_for_subject(p);
      for (const step& each : p.steps) ASSERT_TRUE(can.has(each.op)) << describe_for_subject(p);
    }
  }
}

TEST(SubjectProgram, UsesEveryStepAndWorkerCountEarlyInASample) {
  std::set<std::pair<op, task_kind>> steps;
  std::set<count> workers;
  for (std::uint64_t number = 0; number < 50; ++number) {
    const program p = subject_program(every_call, number);
    workers.insert(p.config.max_size);
    for (const step& each : p.steps) steps.emplace(each.op, each.kind);
  }
  EXPECT_EQ(steps.size(), 10);
  EXPECT_EQ(workers, (std::set<count>{1, 2, 3}));
}

// A schedule runs what its token would hold, so a loss here would narrow the search.
TEST(SubjectProgram, SurvivesItsEncoding) {
  for (std::uint64_t number = 0; number < 500; ++number) {
    for (const std::uint64_t first : {std::uint64_t{0}, first_with_bursts, first_with_onlookers}) {
      const program p = subject_program(every_call, first + number);
      ASSERT_EQ(describe_for_subject(decode_for_subject(encode_for_subject(p)).value()),
                describe_for_subject(p));
    }
  }
}

TEST(PoolProgram, SurvivesItsEncoding) {
  for (std::uint64_t number = 0; number < 2000; ++number) {
    const program p = numbered_pool_program(first_with_subtasks + number);
    ASSERT_EQ(describe(decode_for_pool(encode_for_pool(p)).value()), describe(p));
  }
}

TEST(SubjectProgram, ThatCouldHangASoundPoolIsNotDecoded) {
  const step await{op::await_termination};
  EXPECT_FALSE(decode_for_subject(""));
  EXPECT_FALSE(survives({.steps = {{.op = op::submit, .kind = task_kind::holder}, {op::submit}}}));
  EXPECT_FALSE(survives({.steps = {await, {.op = op::shutdown, .actor = afterwards}}}));
  EXPECT_FALSE(survives({.steps = {await, {op::shutdown}}}));
  EXPECT_TRUE(survives({.steps = {await, {.op = op::shutdown, .actor = 1}}}));
}

TEST(SubjectProgram, ShrinksToNothingByFairCuts) {
  for (std::uint64_t number = 0; number < 100; ++number) {
    EXPECT_EQ(describe_for_subject(shrink(subject_program(every_call, number), survives)),
              "1 worker");
  }
}

}  // namespace
}  // namespace tidypool::harness
