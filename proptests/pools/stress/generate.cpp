#include "proptests/pools/stress/generate.hpp"

#include "proptests/pools/lockstep/scenarios.hpp"

namespace tidypool::harness {
namespace {

using std::chrono::microseconds;

// A race needs its calls to meet in the right state, which a free mix seldom brings about. So
// most programs aim at one of the places where a pool changes hands.
enum class aim {
  closing,   // A shutdown comes while the first workers start.
  retiring,  // A submit comes while the last worker leaves.
  backlog,   // Calls take tasks from a queue that workers are taking from too.
  anything
};

// Races hide at the edges: the last worker, the only one, a queue of one or two.
std::optional<config> small_config(aim at, const abilities& can, const dice& roll) {
  std::optional<config> drawn = draw_config(can, roll);
  if (!drawn) return std::nullopt;
  config small = *drawn;
  small.futures = small.own_factory = small.finish_subtasks = false;
  small.max_size = roll(at == aim::anything ? 2 : 5) == 1 ? 2 + roll(2) : 1;
  const bool shrinks = can.elastic && roll(at == aim::retiring ? 2 : 4) == 1;
  small.core_size = shrinks ? roll(small.max_size) : small.max_size;
  if (at == aim::retiring && can.elastic && !shrinks) small.core_timeout = true;
  if (small.queue_capacity > 0) small.queue_capacity = 1 + roll(3);
  config unbounded = small;
  unbounded.queue_capacity.reset();
  return roll(at == aim::anything ? 4 : 2) == 0 && can.allows(unbounded) ? unbounded : small;
}

// Each program has submits, and leaves most other calls out, so that those it has meet often.
std::vector<op> draw_mix(aim at, const abilities& can, const dice& roll) {
  std::vector<op> mix(6, op::submit);
  const auto sometimes = [&](count one_in, const std::vector<op>& kinds) {
    if (roll(one_in) != 0) return;
    std::ranges::copy_if(kinds, std::back_inserter(mix),
                         [&](op kind) { return can.allows(step{kind}); });
  };
  if (at == aim::backlog) {
    sometimes(1, {op::remove, op::remove, op::remove, op::remove});
    sometimes(4, {op::shutdown_now});
  } else if (at == aim::anything) {
    sometimes(2, {op::shutdown, op::shutdown});
    sometimes(3, {op::shutdown_now});
    sometimes(3, {op::remove, op::remove});
    std::vector<op> setters;
    for (const call_info& each : calls) {
      if (changes_sizes(each.id)) setters.push_back(each.id);
    }
    sometimes(2, setters);
    sometimes(3, {op::prestart_one, op::prestart_all});
  }
  return mix;
}

// No core size is above the pivot, and no max size below it.
void draw_sizes(step& call, count pivot, const dice& roll) {
  if (call.op == op::set_core_size || call.op == op::resize) call.value = roll(pivot + 1);
  if (call.op == op::set_max_size) call.value = pivot + roll(3);
  if (call.op == op::resize) call.max_size = pivot + roll(3);
  if (info(call.op).takes == takes::flag) call.value = roll(2);
}

}  // namespace

std::optional<program> race_program(const abilities& can, const dice& roll) {
  const auto at = static_cast<aim>(roll(4));
  const std::optional<config> settings = small_config(at, can, roll);
  if (!settings) return std::nullopt;
  program made{.config = *settings};
  const std::vector<op> mix = draw_mix(at, can, roll);
  const count threads = 2 + roll(2);
  // Tasks that take a while build a queue; those that take none leave workers idle.
  const bool is_slow = at == aim::backlog || (at == aim::anything && roll(2) == 0);
  const auto works = is_slow ? std::array{200, 1'000, 1'000, 1'000} : std::array{0, 0, 0, 200};
  task last = 0;
  for (int actor = 0; actor < threads; ++actor) {
    const task first = last + 1;
    const count calls = at == aim::backlog    ? 3 + roll(3)
                        : at == aim::anything ? 1 + roll(settings->max_size + 4)
                                              : 1 + roll(settings->max_size + 1);
    for (count made_so_far = 0; made_so_far < calls; ++made_so_far) {
      const bool must_submit = last == 0 || (at == aim::backlog && made_so_far < 2);
      step next{.op = must_submit ? op::submit : mix[roll(std::ssize(mix))], .actor = actor};
      if (next.op == op::submit) {
        next.task = ++last;
        next.limit = microseconds(works.at(roll(4)));
      }
      // As a rule one of its own, which is sure to have been submitted.
      if (next.op == op::remove) next.task = last - roll(last >= first ? last - first + 1 : last);
      draw_sizes(next, std::max<count>(settings->core_size, 1), roll);
      made.steps.push_back(next);
      if (shuts_down(next.op) && roll(4) != 0) break;  // What follows is only refused.
    }
    if (at == aim::closing && (actor == threads - 1 || roll(2) == 0)) {
      const bool stops = can.has(op::shutdown_now) && roll(4) == 0;
      made.steps.push_back({.op = stops ? op::shutdown_now : op::shutdown, .actor = actor});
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
  // The stretches grow, since at the later points most threads have ended.
  const auto edge = [&](count n) { return n + (points - rounds) * n * n / (rounds * rounds); };
  const auto length = [&] { return microseconds(1'000 * (1 + roll(3))); };
  std::vector<delays> all;
  for (count round = 0; round < rounds; ++round) {
    const count first = 1 + edge(round) + roll(edge(round + 1) - edge(round));
    delays& chosen = all.emplace_back(delays{{first, length()}});
    // One delay opens a window. Some races need others, to hold a second thread until then.
    const count many = std::min<count>(points / 2, 12);
    for (count more = std::array<count, 4>{0, 2, many, many}.at(roll(4)); more > 0; --more) {
      const count point = 1 + roll(points);
      chosen.try_emplace(point, length());
    }
  }
  return all;
}

}  // namespace tidypool::harness
