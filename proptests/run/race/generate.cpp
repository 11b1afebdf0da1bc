#include "proptests/run/race/generate.hpp"

#include "proptests/program/scenarios.hpp"

namespace tidypool::harness {
namespace {

using std::chrono::microseconds;

// Races hide at the edges: the last worker, the only one, a queue of one or two.
std::optional<config> small_config(const abilities& can, const dice& roll) {
  std::optional<config> drawn = draw_config(can, roll);
  if (!drawn) return std::nullopt;
  config small = *drawn;
  small.futures = small.own_factory = false;
  small.max_size = roll(3) == 2 ? 2 + roll(2) : 1;
  small.core_size = can.elastic && roll(3) == 2 ? roll(small.max_size) : small.max_size;
  if (small.queue_capacity > 0) small.queue_capacity = 1 + roll(3);
  config unbounded = small;
  unbounded.queue_capacity.reset();
  return roll(2) == 0 && can.allows(unbounded) ? unbounded : small;
}

// Each program has submits, and leaves most other calls out, so that those it has meet often.
std::vector<op> draw_mix(const abilities& can, const dice& roll) {
  std::vector<op> mix(6, op::submit);
  const auto sometimes = [&](count one_in, std::initializer_list<op> kinds) {
    if (roll(one_in) != 0) return;
    std::ranges::copy_if(kinds, std::back_inserter(mix),
                         [&](op kind) { return can.allows(step{kind}); });
  };
  sometimes(2, {op::shutdown, op::shutdown});
  sometimes(4, {op::shutdown_now});
  sometimes(3, {op::remove, op::remove, op::remove});
  sometimes(5, {op::set_core_size, op::set_max_size, op::resize, op::set_core_timeout});
  sometimes(6, {op::prestart_one, op::prestart_all});
  return mix;
}

}  // namespace

std::optional<program> race_program(const abilities& can, const dice& roll) {
  const std::optional<config> settings = small_config(can, roll);
  if (!settings) return std::nullopt;
  program made{.config = *settings};
  const std::vector<op> mix = draw_mix(can, roll);
  const count pivot = std::max<count>(settings->core_size, 1);  // No core above it, no max below.
  const count threads = 2 + roll(2);
  // Tasks that take a while build a queue; those that take none leave workers idle.
  const auto works = roll(2) == 0 ? std::array{0, 0, 0, 200} : std::array{0, 200, 1'000, 1'000};
  task last = 0;
  for (int actor = 0; actor < threads; ++actor) {
    for (count left = 1 + roll(made.config.max_size + 4); left > 0; --left) {
      step next{.op = last == 0 ? op::submit : mix[roll(std::ssize(mix))], .actor = actor};
      if (next.op == op::submit) {
        next.task = ++last;
        next.limit = microseconds(works.at(roll(4)));
      }
      if (next.op == op::remove) next.task = last - roll(std::min<count>(last, 3));
      if (next.op == op::set_core_size || next.op == op::resize) next.value = roll(pivot + 1);
      if (next.op == op::set_max_size) next.value = pivot + roll(3);
      if (next.op == op::resize) next.max_size = pivot + roll(3);
      if (next.op == op::set_core_timeout) next.value = roll(2);
      made.steps.push_back(next);
      if (shuts_down(next.op) && roll(4) != 0) break;  // What follows is only refused.
    }
  }
  return made;
}

bool may_race(const program& p, const abilities& can) {
  count largest_core = p.config.core_size, smallest_max = p.config.max_size;
  for (const step& each : p.steps) {
    if (!can.allows(each)) return false;
    if (each.op == op::set_core_size || each.op == op::resize)
      largest_core = std::max(largest_core, each.value);
    if (each.op == op::set_max_size) smallest_max = std::min(smallest_max, each.value);
    if (each.op == op::resize) smallest_max = std::min(smallest_max, each.max_size);
  }
  return !p.steps.empty() && may_generate(p.config, can) && largest_core <= smallest_max;
}

std::vector<delays> delays_for(count points, const dice& roll) {
  constexpr count most_rounds = 6;  // Many programs find more than many rounds of one.
  const count rounds = std::min(points, most_rounds);
  std::vector<delays> all;
  for (count round = 0; round < rounds; ++round) {
    const count from = round * points / rounds, to = (round + 1) * points / rounds;
    const count first = 1 + from + roll(to - from);
    delays& chosen = all.emplace_back(delays{{first, microseconds(1'000 * (1 + roll(3)))}});
    // One delay opens a window. Some races need another, to hold a second thread until then.
    for (count more = std::array<count, 4>{0, 1, 3, std::min<count>(points / 3, 8)}.at(roll(4));
         more > 0; --more) {
      const count point = 1 + roll(points);
      chosen.try_emplace(point, microseconds(1'000 * (1 + roll(3))));
    }
  }
  return all;
}

}  // namespace tidypool::harness
