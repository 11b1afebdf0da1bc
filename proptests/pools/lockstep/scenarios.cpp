#include "proptests/pools/lockstep/scenarios.hpp"

#include <algorithm>
#include <numeric>
#include <random>
#include <utility>

namespace tidypool::harness {
namespace {

template <class Range>
auto draw_from(const Range& choices, const dice& roll) {
  return *std::next(std::begin(choices), roll(std::ssize(choices)));
}

// Most faults show in small pools, and a few only in larger ones.
count draw_size(const dice& roll) { return 1 + roll(roll(6) == 5 ? 10 : 3); }

std::vector<config> allowed_kinds(const abilities& can) {
  std::vector<config> kinds;
  for (const auto capacity : {std::optional<count>(), {1}, {1}, {0}}) {
    for (std::size_t policy = 0; policy < model::policy_names.size(); ++policy) {
      config kind;
      kind.queue_capacity = capacity;
      kind.on_reject = static_cast<model::policy>(policy);
      if (may_generate(kind, can)) kinds.push_back(kind);
    }
  }
  return kinds;
}

op draw_op(const op_weights& weights, count total, const dice& roll) {
  std::size_t index = 0;
  for (count left = roll(total); left >= weights[index]; ++index) left -= weights[index];
  return static_cast<op>(index);
}

// Mostly a task on which the op has an effect, and sometimes any task so far.
template <class Tasks>
task draw_task(const Tasks& likely, const oracle& model, const dice& roll) {
  if (!likely.empty() && roll(4) < 3) return draw_from(likely, roll);
  return 1 + roll(std::max<count>(model.unused_task() - 1, 1));
}

step draw_fields(op kind, const oracle& model, const abilities& can, const dice& roll) {
  const model::settled_pool& pool = model.pool();
  step next{.op = kind};
  if (kind == op::submit) {
    next.task = model.unused_task();
    next.exits_on_interrupt = can.interrupts && roll(2) == 0;
    if (can.extensions.contains("finish_subtasks") && pool->busy > 0 &&
        roll(pool->state == model::run_state::running ? 8 : 2) == 1) {
      next.parent = draw_from(pool->running, roll);
    }
  } else if (kind == op::finish && !pool->running.empty()) {
    next.task = draw_from(pool->running, roll);
    next.ending = static_cast<ending>(std::max<count>(roll(4) - 1, 0));
  } else if (kind == op::remove) {
    next.task = draw_task(pool->queue, model, roll);
  } else if (kind == op::interrupt) {
    next.task = draw_task(pool->running, model, roll);
  } else if (kind == op::set_core_size) {
    next.value = roll(pool->max_size + 1);
  } else if (kind == op::set_max_size) {
    next.value = std::max<count>(pool->core_size, 1) + roll(4);
  } else if (kind == op::resize) {
    next.max_size = draw_size(roll);
    next.value = roll(next.max_size + 1);
  } else if (info(kind).takes == takes::flag) {
    next.value = roll(2);
  }
  return next;
}

// Each scenario leaves some ops out and favours others. An even mix would hardly ever build a long
// queue, or leave a pool alone for long enough to reach its rarer states.
op_weights draw_weights(const dice& roll) {
  op_weights weights = usual_weights;
  for (std::size_t i = 0; i < weights.size(); ++i) {
    const bool essential = static_cast<op>(i) <= op::finish;
    weights[i] *= essential ? 1 + roll(3) : draw_from(std::array{0, 1, 2, 4}, roll);
  }
  return weights;
}

op_weights only(std::initializer_list<std::pair<op, count>> chosen) {
  op_weights weights{};
  for (const auto& [kind, weight] : chosen) weights[static_cast<std::size_t>(kind)] = weight;
  return weights;
}

}  // namespace

bool may_generate(const config& settings, const abilities& can) {
  const bool breaks_the_jdk =
      settings.on_reject == model::policy::discard_oldest && settings.queue_capacity == 0;
  const bool has_nothing_else = can.policies.size() == 1 && can.queues.size() == 1;
  return can.allows(settings) &&
         (!breaks_the_jdk || has_nothing_else || can.extensions.contains(hand_off_discard_oldest));
}

std::optional<config> draw_config(const abilities& can, const dice& roll) {
  const std::vector<config> kinds = allowed_kinds(can);
  if (kinds.empty()) return std::nullopt;
  config settings = draw_from(kinds, roll);
  if (settings.queue_capacity > 0) settings.queue_capacity = draw_size(roll);
  settings.max_size = draw_size(roll);
  settings.core_size = settings.max_size - (can.elastic ? roll(settings.max_size + 1) : 0);
  settings.core_timeout = can.elastic && roll(4) == 3;
  settings.grow_first = can.extensions.contains("grow_first") && roll(4) == 3;
  settings.futures = can.extensions.contains("futures") && roll(3) == 2;
  settings.own_factory = can.extensions.contains("own_factory") && roll(3) == 2;
  settings.finish_subtasks = can.extensions.contains("finish_subtasks") && roll(3) == 2;
  return settings;
}

std::optional<step> draw_step(const oracle& model, const abilities& can, const op_weights& weights,
                              const dice& roll) {
  const count total = std::accumulate(weights.begin(), weights.end(), count{0});
  for (int attempt = 0; attempt < 100; ++attempt) {
    step next = draw_fields(draw_op(weights, total, roll), model, can, roll);
    if (can.allows(next) && !model.objection_to(next)) return next;
  }
  return std::nullopt;
}

scenario completed(scenario draft, const abilities& can) {
  oracle model(draft.config);
  for (step& next : std::exchange(draft.steps, {})) {
    if (!can.allows(next) || model.objection_to(next)) continue;
    next.expect = model.predict(next);
    if (!can.interrupts && !model.pool().ever_interrupted().empty()) {
      next.expect.erase(field::interrupted);
    }
    draft.steps.push_back(std::move(next));
  }
  return draft;
}

std::optional<scenario> generate(const abilities& can, std::uint64_t seed, std::uint64_t number) {
  std::seed_seq words{seed, seed >> 32, number, number >> 32};
  std::mt19937_64 engine(words);
  const dice roll = [&](count sides) {
    return static_cast<count>(engine() % static_cast<std::uint64_t>(sides));
  };
  const std::optional<config> settings = draw_config(can, roll);
  if (!settings) return std::nullopt;

  scenario draft{"seed-" + std::to_string(seed) + "-" + std::to_string(number), *settings};
  oracle model(*settings);
  const auto extend = [&](const op_weights& weights, count most, const auto& goes_on) {
    for (count added = 0; added < most && goes_on(); ++added) {
      std::optional<step> next = draw_step(model, can, weights, roll);
      if (!next) return;
      model.take(*next);
      draft.steps.push_back(std::move(*next));
    }
  };
  const auto is_alive = [&] { return model.pool()->state != model::run_state::terminated; };
  const auto always = [] { return true; };
  const count length = 4 + roll(roll(8) == 7 ? 120 : 30);
  extend(draw_weights(roll), length, is_alive);
  // Half of them run to their end, where a lost task shows even in a driver that hides its queue.
  if (roll(2) == 1) {
    extend(only({{op::shutdown, 2}, {op::shutdown_now, 1}}), 1, is_alive);
    extend(only({{op::finish, 1}}), length, [&] { return model.pool()->busy > 0; });
  }
  if (!is_alive()) {
    const count more = roll(4);  // Apart, since compilers order a call's arguments differently.
    extend(draw_weights(roll), more, always);
  }
  return completed(std::move(draft), can);
}

}  // namespace tidypool::harness
