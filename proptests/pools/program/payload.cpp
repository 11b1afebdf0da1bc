#include "proptests/pools/program/payload.hpp"

#include "proptests/pools/program/generate.hpp"

namespace tidypool::harness {
namespace {

// For the pool: eleven bytes of configuration, then two for each step. The first is its place in
// this list, and the second has the actor in its high half and the argument in its low half.
// clang-format off
constexpr std::array pool_ops{
    op::submit, op::try_submit, op::submit, op::remove, op::cancel, op::interrupt, op::get,
    op::wait_at, op::open, op::await_termination, op::wait_idle, op::resize, op::set_core_timeout,
    op::shutdown, op::shutdown_now, op::prestart_one, op::prestart_all, op::stats, op::sleep,
    op::interrupt_self, op::throw_error};
// clang-format on
constexpr count submit_for_future = 2;
constexpr std::size_t config_bytes = 11;
constexpr count core_sizes = pool_workers + 1;

// For a subject, a row of half bytes: the workers, then the steps, with a mark after each thread.
// The first four are submits, one for each of the first kinds of task. A later kind follows
// `other_submit`, and a burst's length follows its kind, in three halves.
constexpr std::array subject_ops{
    op::submit,      op::submit,    op::submit,   op::submit,       op::sleep,
    op::await_tasks, op::wait_idle, op::shutdown, op::shutdown_now, op::await_termination,
    op::operation};
constexpr count other_submit = 11, starts_fail = 12, end_of_thread = 14, padding = 15;

count place_in(const auto& ops, op what) { return std::ranges::find(ops, what) - ops.begin(); }

count argument_of(const step& s) {
  const takes given = info(s.op).takes;
  if (given == takes::limit) return s.limit && s.op != op::sleep ? 1 : 0;
  if (given == takes::sizes) return (s.max_size - 1) * core_sizes + s.value;
  return given == takes::task ? s.task : s.value;
}

bool read_argument(count argument, step& s) {
  const takes given = info(s.op).takes;
  if (given == takes::task) return (s.task = argument) < pool_tasks;
  if (given == takes::gate) return (s.value = argument) < pool_gates;
  if (given == takes::flag) s.value = argument % 2;
  if (given == takes::limit && (argument == 1 || s.op == op::sleep)) s.limit = tick;
  if (given != takes::sizes) return true;
  s.value = argument % core_sizes;
  s.max_size = argument / core_sizes + 1;
  return s.value <= s.max_size && s.max_size <= pool_workers;
}

}  // namespace

std::string encode_for_pool(const program& p) {
  const config& c = p.config;
  std::vector<count> bytes{c.max_size - 1,
                           c.max_size - c.core_size,
                           c.queue_capacity.value_or(-1) + 1,
                           static_cast<count>(c.on_reject),
                           c.keep_alive ? (c.keep_alive == tick ? 1 : 2) : 0,
                           c.core_timeout,
                           (c.grow_first ? 1 : 0) + (c.finish_subtasks ? 2 : 0),
                           c.failing_starts,
                           c.hooks,
                           c.warm,
                           c.lingers};
  for (const step& s : p.steps) {
    const count actor = s.actor < afterwards ? s.actor : s.actor - actor_of(0) + pool_threads;
    bytes.push_back(s.handle == handle::future ? submit_for_future : place_in(pool_ops, s.op));
    bytes.push_back(actor << 4 | argument_of(s));
  }
  return {bytes.begin(), bytes.end()};
}

// A byte that is out of range makes a program that encodes to other bytes.
std::optional<program> decode_for_pool(std::string_view bytes) {
  if (bytes.size() < config_bytes || (bytes.size() - config_bytes) % 2 != 0) return {};
  std::size_t at = 0;
  const auto next = [&](count values) { return static_cast<std::uint8_t>(bytes[at++]) % values; };
  program p;
  config& c = p.config;
  c.max_size = 1 + next(pool_workers);
  c.core_size = c.max_size - next(c.max_size + 1);
  if (const count queue = next(4); queue > 0) c.queue_capacity = queue - 1;
  c.on_reject = static_cast<model::policy>(next(5));
  if (const count keep_alive = next(3); keep_alive > 0) c.keep_alive = tick * (2 - keep_alive);
  c.core_timeout = next(2) != 0;
  const count options = next(4);
  c.grow_first = (options & 1) != 0;
  c.finish_subtasks = (options & 2) != 0;
  c.failing_starts = next(256);
  for (bool* flag : {&c.hooks, &c.warm, &c.lingers}) *flag = next(2) != 0;
  while (at < bytes.size()) {
    const count what = next(pool_ops.size()), rest = next((pool_threads + pool_tasks) << 4);
    const int actor = static_cast<int>(rest >> 4);
    step& s = p.steps.emplace_back(step{pool_ops.at(what)});
    s.actor = actor < pool_threads ? actor : actor_of(actor - pool_threads);
    if (what == submit_for_future) s.handle = handle::future;
    if (!read_argument(rest & 15, s)) return {};
  }
  return encode_for_pool(p) == bytes ? std::optional(std::move(p)) : std::nullopt;
}

std::string encode_for_subject(const program& p) {
  std::vector<count> halves{p.config.max_size};
  if (p.config.failing_starts != 0) halves.push_back(starts_fail);
  for (int actor = 0; actor <= afterwards; ++actor) {
    for (const step& s : p.steps) {
      if (s.actor != actor) continue;
      if (s.kind > task_kind::parent) halves.push_back(other_submit);
      halves.push_back(place_in(subject_ops, s.op) + count(s.kind));
      if (s.kind != task_kind::burst) continue;
      for (const int shift : {8, 4, 0}) halves.push_back(s.value >> shift & 15);
    }
    if (actor < afterwards && p.has_actor(actor)) halves.push_back(end_of_thread);
  }
  halves.push_back(padding);
  std::string bytes;
  for (std::size_t i = 0; i + 1 < halves.size(); i += 2) {
    bytes += static_cast<char>(halves[i] << 4 | halves[i + 1]);
  }
  return bytes;
}

std::optional<program> decode_for_subject(std::string_view bytes) {
  std::size_t at = 0;
  const auto next = [&]() -> count {
    if (at == 2 * bytes.size()) return 0;
    const unsigned byte = static_cast<unsigned char>(bytes[at / 2]);
    return at++ % 2 == 0 ? byte >> 4 : byte & 15;
  };
  program p;
  p.config.core_size = p.config.max_size = next();
  for (int threads = 0; at < 2 * bytes.size();) {
    if (const count half = next(); half < std::ssize(subject_ops)) {
      const op what = subject_ops.at(half);
      p.steps.push_back(
          {.op = what, .actor = afterwards, .kind = task_kind(submits(what) ? half : 0)});
    } else if (half == other_submit) {
      step& s = p.steps.emplace_back(
          step{.op = op::submit, .actor = afterwards, .kind = task_kind(next())});
      if (s.kind < task_kind::burst) continue;
      for (int digit = 0; digit < 3; ++digit) s.value = s.value << 4 | next();
      if (s.kind > task_kind::burst || s.value < 1 || s.value > longest_burst) return {};
    } else if (half == starts_fail) {
      p.config.failing_starts = 1;
    } else if (half == end_of_thread && threads < max_threads) {
      for (step& s : p.steps) s.actor = std::min(s.actor, threads);
      ++threads;
    } else if (half != padding) {
      return {};
    }
  }
  return is_fair(p) ? std::optional(std::move(p)) : std::nullopt;
}

}  // namespace tidypool::harness
