#include "proptests/pools/lockstep/scenarios.hpp"

#include <gtest/gtest.h>

#include "proptests/pools/lockstep/encode.hpp"

namespace tidypool::harness {
namespace {

// The name of every op, ending and policy that the scenarios use, and of their traits.
name_set vocabulary(const abilities& can) {
  name_set used;
  for (std::uint64_t number = 1; number <= 300; ++number) {
    const auto [title, settings, steps, origin] = generate(can, 1, number).value();
    used.emplace(name(settings.on_reject));
    if (settings.queue_capacity)
      used.emplace(settings.queue_capacity == 0 ? "hand_off" : "bounded");
    if (settings.core_size != settings.max_size || settings.core_timeout) used.emplace("elastic");
    if (settings.grow_first || settings.futures || settings.own_factory || settings.finish_subtasks)
      used.emplace("option");
    if (settings.on_reject == model::policy::discard_oldest && settings.queue_capacity == 0) {
      used.emplace(hand_off_discard_oldest);
    }
    for (const step& next : steps) {
      used.emplace(name(next.op));
      if (next.parent) used.emplace("parent");
      if (next.op == op::finish) used.emplace(name(next.ending));
      const auto* const interrupted = look<tasks>(next.expect, field::interrupted);
      if (interrupted != nullptr && !interrupted->empty()) used.emplace("interrupts");
    }
  }
  return used;
}

TEST(Generate, UsesAllOfFormatOneAndNoExtension) {
  const abilities can = abilities::standard("");
  name_set all{"bounded", "hand_off", "elastic", "interrupts"};
  for (name_set part : {can.ops, can.policies, can.endings}) all.merge(part);
  EXPECT_EQ(vocabulary(can), all);
}

TEST(Generate, KeepsWithinWhatADriverCanDo) {
  abilities can = abilities::standard("");
  can.ops = {"submit", "finish", "shutdown_now", "set_max_size"};
  can.policies = {"discard"};
  can.queues = {"unbounded"};
  can.elastic = false;
  can.interrupts = false;
  EXPECT_EQ(vocabulary(can),
            (name_set{"submit", "finish", "shutdown_now", "discard", "return", "throw"}));
}

TEST(Generate, TheSameSeedGivesTheSameScenario) {
  const auto line = [](std::uint64_t seed) {
    scenario drawn = generate(abilities::standard(""), seed, 5).value();
    drawn.name.clear();
    return to_line(drawn);
  };
  EXPECT_EQ(line(7), line(7));
  EXPECT_NE(line(7), line(8));
  EXPECT_NE(line(7), line(7 + (std::uint64_t{1} << 32)));
}

}  // namespace
}  // namespace tidypool::harness
