#include "proptests/pools/lockstep/observations.hpp"

#include <algorithm>
#include <optional>
#include <span>

namespace tidypool::harness {
namespace {

using model::promise;

tasks list_in(const observation& seen, field which) {
  const auto* const list = look<tasks>(seen, which);
  return list != nullptr ? *list : tasks{};
}

count number_in(const observation& seen, field which) {
  const auto* const number = look<count>(seen, which);
  return number != nullptr ? *number : 0;
}

std::optional<model::run_state> state_in(const observation& seen) {
  const auto* const state = look<std::string>(seen, field::state);
  if (state == nullptr) return std::nullopt;
  const auto& names = model::run_state_names;
  return static_cast<model::run_state>(std::ranges::find(names, *state) - names.begin());
}

bool answered(const observation& seen, const reading& answer) {
  return seen.contains(field::result) && seen.at(field::result) == answer;
}

bool was_refused(const observation& seen) {
  return answered(seen, "rejected") || answered(seen, "discarded");
}

// The tasks in these fields, sorted.
tasks held_in(const observation& seen, std::initializer_list<field> places) {
  tasks all;
  for (const field place : places) std::ranges::copy(list_in(seen, place), std::back_inserter(all));
  std::ranges::sort(all);
  return all;
}

tasks without(const tasks& sorted, const tasks& unwanted) {
  tasks rest;
  std::ranges::set_difference(sorted, unwanted, std::back_inserter(rest));
  return rest;
}

struct findings : promise_set {
  void add(promise which, bool applies) {
    if (applies) insert(which);
  }
};

std::span<const step> steps_so_far(const disagreement& at) {
  return std::span(at.whole.steps).first(at.step_number);
}

// Where a step can show a task: handed back, running or queued.
constexpr auto everywhere = {field::result, field::running, field::queued};

count length_in(const observation& seen, field which) {
  const auto* const list = look<tasks>(seen, which);
  return list != nullptr ? std::ssize(*list) : 0;
}

// Tasks that are missing, held back or out of order.
void judge_queue(const disagreement& at, findings& broken) {
  const auto shortfall = [&](field which) {
    return length_in(at.expected, which) - length_in(at.seen, which);
  };
  const auto differs = [&](field which) {
    return at.seen.contains(which) && list_in(at.seen, which) != list_in(at.expected, which);
  };
  const bool queue_shown = at.seen.contains(field::queued);
  const tasks due = held_in(at.expected, everywhere);
  const tasks found = held_in(at.seen, everywhere);
  const bool has_idle_worker =
      number_in(at.seen, field::workers) > length_in(at.seen, field::running);
  // A task that was interrupted by mistake has ended early, and is not lost.
  const bool lost_one = queue_shown && found.size() < due.size() && !differs(field::interrupted);
  broken.add(promise::no_task_lost, lost_one || shortfall(field::result) > 0);
  broken.add(promise::queue_is_served, has_idle_worker && length_in(at.seen, field::queued) > 0);
  const bool same_tasks = queue_shown ? found == due : std::ranges::includes(due, found);
  broken.add(promise::fifo, same_tasks && shortfall(field::running) == 0 &&
                                shortfall(field::result) == 0 &&
                                std::ranges::any_of(everywhere, differs));
}

// Tasks that run although they were refused, or have met their fate.
void judge_intruders(const disagreement& at, findings& broken) {
  const tasks running = list_in(at.seen, field::running);
  const tasks intruders = without(running, held_in(at.expected, {field::running, field::queued}));
  const tasks held_before = held_in(at.before, {field::running, field::queued, field::blocked});
  const step& last = steps_so_far(at).back();
  for (const step& earlier : steps_so_far(at)) {
    if (earlier.op != op::submit || !std::ranges::binary_search(intruders, earlier.task)) continue;
    const bool met_fate =
        !std::ranges::binary_search(held_before, earlier.task) && &earlier != &last;
    const bool runs_twice = std::ranges::count(running, earlier.task) > 1;
    const bool given_up = std::ranges::count(list_in(at.seen, field::result), earlier.task) > 0 ||
                          (last.op == op::remove && last.task == earlier.task);
    const bool refused = was_refused(earlier.expect);
    broken.add(promise::refused_never_runs, refused);
    broken.add(promise::runs_at_most_once, !refused && (met_fate || runs_twice || given_up));
  }
}

// After another answer to a submit or a remove, the tasks are bound to differ.
bool has_other_answer(const disagreement& at) {
  return steps_so_far(at).back().op != op::shutdown_now && at.expected.contains(field::result) &&
         !answered(at.seen, at.expected.at(field::result));
}

void judge_life_cycle(const disagreement& at, findings& broken) {
  const std::optional<model::run_state> was = state_in(at.before);
  const std::optional<model::run_state> due = state_in(at.expected);
  const std::optional<model::run_state> is = state_in(at.seen);
  const step& last = steps_so_far(at).back();
  const count hook_calls = number_in(at.seen, field::terminated_calls);
  const bool claims_end = is >= model::run_state::tidying || hook_calls > 0 ||
                          (last.op == op::await_termination && answered(at.seen, true));
  const bool has_work = number_in(at.seen, field::workers) > 0 ||
                        !held_in(at.seen, {field::running, field::queued}).empty();
  broken.add(promise::terminated_means_no_workers, claims_end && has_work);
  broken.add(promise::terminates, due == model::run_state::terminated && is && is != due &&
                                      list_in(at.seen, field::running).empty());
  broken.add(promise::terminated_once,
             hook_calls > 1 || (is == model::run_state::terminated && hook_calls == 0 &&
                                at.seen.contains(field::terminated_calls)));
  broken.add(promise::state_only_advances,
             is && (is < was || (due == model::run_state::running && is != due)));
  const bool spared =
      was == model::run_state::shutdown && at.whole.config.finish_subtasks && last.parent;
  broken.add(promise::no_admission_after_shutdown,
             was > model::run_state::running && !spared && answered(at.seen, "accepted"));
  broken.add(promise::idle_means_no_tasks,
             last.op == op::wait_idle && answered(at.seen, true) && answered(at.expected, false));
}

void judge_interrupts(const disagreement& at, findings& broken) {
  if (!at.seen.contains(field::interrupted)) return;
  const tasks due = list_in(at.expected, field::interrupted);
  const tasks found = list_in(at.seen, field::interrupted);
  const bool stops = steps_so_far(at).back().op == op::shutdown_now;
  broken.add(promise::shutdown_spares_tasks, !stops && !without(found, due).empty());
  broken.add(promise::stop_interrupts_tasks, stops && !without(due, found).empty());
}

void judge_sizes(const disagreement& at, findings& broken) {
  config now = at.whole.config;
  for (const step& earlier : steps_so_far(at)) apply(earlier, now);
  const count busy = length_in(at.seen, field::running);
  const count workers = std::max(busy, number_in(at.seen, field::workers));
  broken.add(promise::within_max_size,
             workers > std::max(now.max_size, number_in(at.before, field::workers)));
  const std::optional<count> capacity = at.whole.config.queue_capacity;
  broken.add(promise::within_capacity,
             capacity && length_in(at.seen, field::queued) - (workers - busy) > *capacity);
}

}  // namespace

promise_set promises_at_stake(const step& taken, const observation& before,
                              const observation& after) {
  const bool submits = taken.op == op::submit;
  const bool stops = taken.op == op::shutdown || taken.op == op::shutdown_now;
  const bool shows_tasks = after.contains(field::running);
  const bool shows_interrupts =
      after.contains(field::interrupted) && length_in(before, field::running) > 0;
  const bool ends =
      state_in(after) == model::run_state::terminated && state_in(before) != state_in(after);
  const count queued = length_in(before, field::queued);
  const bool frees_worker = taken.op == op::finish && shows_tasks;
  findings tested;
  tested.add(promise::no_task_lost, shows_tasks && answered(after, "accepted"));
  tested.add(promise::runs_at_most_once, frees_worker);
  tested.add(promise::refused_never_runs, shows_tasks && was_refused(after));
  tested.add(
      promise::no_admission_after_shutdown,
      submits && after.contains(field::result) && state_in(before) > model::run_state::running);
  tested.add(promise::terminated_means_no_workers, ends && shows_tasks);
  tested.add(promise::terminates, ends);
  tested.add(promise::terminated_once, ends && after.contains(field::terminated_calls));
  tested.add(promise::state_only_advances, stops && after.contains(field::state));
  tested.add(promise::shutdown_spares_tasks, taken.op == op::shutdown && shows_interrupts);
  tested.add(promise::stop_interrupts_tasks, taken.op == op::shutdown_now && shows_interrupts);
  tested.add(promise::idle_means_no_tasks, taken.op == op::wait_idle);
  tested.add(promise::within_max_size,
             submits && number_in(after, field::workers) > number_in(before, field::workers));
  tested.add(promise::within_capacity, state_in(after) == model::run_state::running &&
                                           after.contains(field::queued) && was_refused(after));
  tested.add(promise::queue_is_served, frees_worker && queued > 0);
  tested.add(promise::fifo, frees_worker && queued > 1);
  return tested;
}

promise_set promises_broken(const disagreement& at) {
  findings broken;
  if (!has_other_answer(at)) {
    judge_queue(at, broken);
    judge_intruders(at, broken);
  }
  judge_life_cycle(at, broken);
  judge_interrupts(at, broken);
  judge_sizes(at, broken);
  return broken;
}

}  // namespace tidypool::harness
