#include "proptests/pools/shipped/statistics.hpp"

#include <algorithm>

#include "models/promise.hpp"
#include "proptests/pools/judge/event_index.hpp"

namespace tidypool::history {
namespace {

using model::promise;

struct breaches : std::vector<finding> {
  void add_if(bool broken, std::string_view name, std::string_view what) {
    if (broken) push_back({name, std::string(what), {}});
  }
  void add_if(bool broken, promise which, std::string_view what) {
    add_if(broken, model::name(which), what);
  }
  void compare(std::string_view counter, std::uint64_t seen, std::ptrdiff_t logged) {
    if (seen == static_cast<std::uint64_t>(logged)) return;
    push_back({"assertion",
               "stats() has " + std::string(counter) + " = " + std::to_string(seen) +
                   ", but the history shows " + std::to_string(logged),
               {}});
  }
};

bool is_call(const event& e, op what) { return e.kind == kind::call && e.op == what; }

bool is_waiting_in(const event_index& d, op what) {
  for (moment at = 0; at < d.size(); ++at) {
    if (is_call(d[at], what) && d.partner(at) == never) return true;
  }
  return false;
}

// A submit that runs its task itself is open too, but waits for nothing of the pool's.
bool submit_waits(const life& one) { return one.answer == never && one.outside == never; }

std::size_t highest_max_size(const record& log) {
  model::count highest = log.config->max_size;
  for (const event& e : log.events) {
    highest = std::max<model::count>(highest, is_call(e, op::set_max_size) ? e.value : e.max_size);
  }
  return highest;
}

// The highest that a size can be now: of resizes that overlapped, any may have been the last.
std::size_t at_most(const record& log, model::count size, std::int32_t event::* resized) {
  int open = 0;
  for (const event& e : log.events) {
    if (e.kind == kind::ret && e.op == op::resize) --open;
    if (is_call(e, op::resize)) size = std::max<model::count>(open++ > 0 ? size : 0, e.*resized);
  }
  return size;
}

run_state lowest_state(const event_index& d) {
  if (d.awaited != never) return run_state::terminated;
  if (d.hook != never) return run_state::tidying;
  if (d.stop_returned != never) return run_state::stop;
  return d.shutdown_returned != never ? run_state::shutdown : run_state::running;
}

void check_counters(const event_index& d, const statistics& seen, breaches& found) {
  const auto tasks = [&](auto is) { return std::ranges::count_if(d.lives, is); };
  const auto answered = [&](result outcome) {
    return std::ranges::count(d.lives, outcome, &life::outcome);
  };
  const auto ended = tasks([](const auto& one) { return one.end != never; });
  found.compare("busy", seen.busy,
                tasks([](const auto& one) { return one.start != never; }) - ended);
  found.compare("completed", seen.completed, ended);
  found.compare("accepted", seen.accepted, answered(result::accepted));
  found.compare("rejected", seen.rejected, answered(result::rejected));
  found.compare(
      "discarded", seen.discarded,
      answered(result::discarded) + std::ranges::count(d.log.events, kind::dropped, &event::kind));
}

}  // namespace

std::vector<finding> audit(const record& before, const statistics& seen, const record& after) {
  const auto capacity = after.config->queue_capacity;
  const bool shut_down = event_index(after).shutdown_called != never;
  breaches found;
  found.add_if(seen.state < lowest_state(event_index(before)), promise::state_only_advances,
               "the run state went back");
  found.add_if(seen.state != run_state::running && !shut_down, promise::state_only_advances,
               "the pool left RUNNING with no shutdown call");
  found.add_if(seen.state >= run_state::tidying && seen.workers + seen.queued > 0,
               promise::terminated_means_no_workers, "a terminated pool has a worker or a task");
  found.add_if(std::max(seen.largest, seen.workers) > highest_max_size(after),
               promise::within_max_size, "the pool has had more workers than max_size");
  found.add_if(capacity && seen.queued + seen.busy > *capacity + seen.workers,
               promise::within_capacity, "more tasks are queued than there is room for");
  found.add_if(seen.queued > 0 && seen.workers == 0, promise::queue_is_served,
               "a task is queued, and there is no worker");
  return found;
}

std::vector<finding> audit_at_rest(const record& log, const statistics& seen) {
  const event_index d(log);
  const std::size_t idle = seen.workers - seen.busy;
  const bool running = seen.state == run_state::running;
  const bool terminated = seen.state == run_state::terminated;
  const auto capacity = log.config->queue_capacity;
  const bool has_room = !capacity || seen.queued < *capacity + idle;
  const bool takes_subtasks = seen.state == run_state::shutdown && log.config->finish_subtasks;
  const auto waits_in_vain = [&](const life& one) {
    const bool is_open = running || (takes_subtasks && one.subtask);
    return submit_waits(one) && (!is_open || has_room || seen.workers == 0);
  };

  breaches found{audit(log, seen, log)};
  found.add_if(seen.queued > 0 && idle > 0, promise::queue_is_served,
               "a task is queued while a worker goes on sleeping");
  found.add_if(!running && !terminated && seen.busy == 0, promise::terminates,
               "the pool is shut down and no task is running, but it has not terminated");
  found.add_if(idle > 0 && seen.workers > at_most(log, log.config->max_size, &event::max_size),
               "assertion", "a worker above max_size is idle and does not retire");
  found.add_if(std::ranges::any_of(d.lives, waits_in_vain), "deadlock",
               "a submit goes on waiting, though it could be decided");
  found.add_if(seen.queued + seen.busy == 0 && is_waiting_in(d, op::wait_idle), "deadlock",
               "wait_idle goes on waiting for an idle pool");
  found.add_if(terminated && is_waiting_in(d, op::await_termination), "deadlock",
               "await_termination goes on waiting for a terminated pool");
  if (found.empty()) check_counters(d, seen, found);
  return found;
}

// A task that is interrupted in a wait ends, so one that is still there has missed it.
std::vector<finding> audit_interrupts_at_rest(const record& log) {
  const event_index d(log);
  const auto is_running = [](const life& one) { return one.start != never && one.end == never; };
  breaches found;
  found.add_if(d.stop_returned != never && std::ranges::any_of(d.lives, is_running),
               promise::stop_interrupts_tasks, "a task goes on waiting after shutdown_now");
  if (std::ranges::any_of(d.lives, submit_waits)) return found;  // That wait is not interruptible.
  for (moment at = 0; at < d.size(); ++at) {
    if (!is_call(d[at], op::interrupt) || d.result_of(at) != result::yes) continue;
    found.add_if(is_running(d.lives[d.notes[at].life]), "deadlock",
                 "a task goes on waiting after it was interrupted");
  }
  return found;
}

std::vector<finding> audit_after_keep_alive(const record& log, const statistics& seen) {
  const bool core_times_out =
      log.config->core_timeout && std::ranges::none_of(log.events, [](const event& e) {
        return e.kind == kind::call && info(e.op).takes == takes::flag && e.value == 0;
      });
  const std::size_t kept = core_times_out ? 0 : at_most(log, log.config->core_size, &event::value);
  breaches found;
  found.add_if(seen.workers > std::max(kept, seen.busy), "assertion",
               "an idle worker has outlived keep_alive");
  return found;
}

}  // namespace tidypool::history
