// What the threads and the tasks of a pool's program do.

#include <tidypool/poll.hpp>
#include <tidypool/this_task.hpp>

#include "proptests/pools/shipped/pool_run.hpp"
#include "proptests/pools/shipped/statistics.hpp"

// MEMORY defines these, and does not see this file's atomics.
extern "C" {
[[gnu::weak]] void __tsan_release(void*);  // NOLINT(bugprone-reserved-identifier)
[[gnu::weak]] void __tsan_acquire(void*);  // NOLINT(bugprone-reserved-identifier)
}

namespace tidypool::harness {

template <class Wait>
auto pool_run::counted_in(int& counter, Wait wait) {
  count_in(counter, 1);
  const auto leave = [this](int* counted) { count_in(*counted, -1); };
  const std::unique_ptr<int, decltype(leave)> waiting(&counter, leave);
  return wait();
}

work pool_run::body_of(const step& submit) {
  auto capture = std::make_shared<int>();
  where_.exclusively([&] { tasks_[submit.task].capture = capture; });
  tasks_[submit.task].question = 1;
  return [this, which = submit.task, capture = std::move(capture)] { run_task(which); };
}

void pool_run::dropped(task id) {
  where_.exclusively([&] { log_.log.dropped(static_cast<history::id>(id)); });
}

void pool_run::terminated(count workers) {
  where_.exclusively([&] { log_.log.terminated(static_cast<std::int32_t>(workers)); });
}

void pool_run::act(int actor) {
  std::optional<task> accepted;  // The last that this actor submitted.
  for (const step& each : program_->steps) {
    if (each.actor != actor) continue;
    const result outcome = take(each);
    if (outcome == result::accepted) accepted = each.task;
    const bool waits_for_all = each.op == op::wait_idle || each.op == op::await_termination;
    if (each.op == op::await_termination && !each.limit && outcome == result::yes) {
      require(count_in(worker_threads_) == 0, "a worker's thread outlived an untimed wait",
              "terminated_means_no_workers");
    }
    if (waits_for_all && outcome == result::yes && accepted) check_answer(*accepted);
  }
}

// An interrupted task ends, and leaves its flag set for the pool to clear.
void pool_run::run_task(task which) {
  task_notes& noted = tasks_[which];
  const bool on_worker = log_.started(which);
  where_.schedule_point();
  if (on_worker) noted.answer = noted.question;
  outcome ended = outcome::returned;
  try {
    act(actor_of(which));
  } catch (const interrupted&) {
    where_.note_return("interrupted");
    this_task::interrupt();
  } catch (const planned_error&) {
    where_.note_return("");
    ended = outcome::threw;
  }
  // The flag is read inside the log, so that no shutdown_now can return between it and the end.
  where_.exclusively([&] {
    noted.ended = ended, noted.on_worker = on_worker, completed_ += on_worker ? 1 : 0;
    if (log_.this_thread().outermost == which && this_task::is_interrupted()) {
      log_.log.interrupted(static_cast<history::id>(which));
    }
    log_.ended(which);
  });
  if (ended == outcome::threw) throw planned_error();
}

// Only a task's first submit counts, and until that has returned, other steps on it do nothing.
result pool_run::take(const step& next) {
  task_notes& noted = tasks_[next.task];
  if (submits(next.op)) {
    if (where_.exclusively([&] { return std::exchange(noted.claimed, true); })) return result::none;
    where_.exclusively([&] { noted.handle = next.handle; });
    const result outcome = log_.perform(next);
    if (__tsan_release != nullptr) __tsan_release(&noted.submitted);
    noted.submitted = true;
    return outcome;
  }
  if (info(next.op).takes == takes::task) {
    if (!noted.submitted) return result::none;
    if (__tsan_acquire != nullptr) __tsan_acquire(&noted.submitted);
    const bool is_known =
        next.op == op::remove ? pool_.knows(next.task) : pool_.future_of(next.task) != nullptr;
    if (!is_known) return result::none;
  }
  if (info(next.op).usage & in_history) {
    return next.limit ? counted_in(waiting_.timed, [&] { return log_.perform(next); })
                      : log_.perform(next);
  }
  if (where_.reporting()) where_.note_call(describe(next));
  const result outcome = take_own(next);
  where_.note_return(name(outcome));
  return outcome;
}

// The steps that a history does not have, or has under another name.
result pool_run::take_own(const step& next) {
  const bool in_task = next.actor > afterwards;
  if (next.op == op::get) return await_future(next);
  if (next.op == op::shutdown_within) {  // A shutdown inside a shutdown_now.
    return log_.logged({op::shutdown_now}, [&] {
      reply given;
      log_.logged({op::shutdown}, [&] { return given = pool_.perform(next), reply(); });
      return given;
    });
  }
  if (next.op == op::wait_at) {
    counted_in(waiting_.at_gate[next.value], [&] {
      std::unique_lock lock(gate_mutex_);
      this_task::wait(gate_opened_, lock, [&] { return is_open_[next.value]; });
    });
  } else if (next.op == op::open) {
    open(next.value);
  } else if (next.op == op::stats) {
    check_statistics();
  } else if (next.op == op::sleep) {
    counted_in(waiting_.timed, [&] { this_task::sleep_for(next.limit.value_or(tick)); });
  } else if (next.op == op::poll) {
    const std::stop_callback watcher(this_task::stop_token(), [] {});
    this_task::poll({}, timeout::zero());
    (void)pool().state(), (void)pool().queued_ids();
  } else if (next.op == op::interrupt_self) {
    const auto own = where_.exclusively([&] { return log_.this_thread().outermost; });
    if (in_task) log_.logged({op::interrupt, *own}, [] { return this_task::interrupt(), reply(); });
  } else if (next.op == op::throw_error) {
    if (in_task) throw planned_error();
  } else {
    pool_.perform(next);
  }
  return result::none;
}

void pool_run::open(count gate) {
  const std::lock_guard guard(gate_mutex_);
  is_open_[gate] = true;
  gate_opened_.notify_all();
}

result pool_run::await_future(const step& next) {
  const future<void>& awaited = *pool_.future_of(next.task);
  if (next.actor < afterwards) {
    awaited.wait();
  } else if (counted_in(waiting_.timed, [&] { return awaited.wait_for(tick); }) !=
             std::future_status::ready) {
    return result::no;
  }
  check_answer(next.task);
  check_future(next.task);
  const auto seen = where_.exclusively([&] {
    tasks_[next.task].seen_complete = tasks_[next.task].on_worker;
    return std::ranges::count(tasks_, true, &task_notes::seen_complete);
  });
  require(std::cmp_greater_equal(pool().stats().completed, seen),
          "a future was ready before its task was counted as completed");
  return result::yes;
}

// A wait has said that the task is over, so ThreadSanitizer must find this read in order.
void pool_run::check_answer(task which) {
  const bool answered = tasks_[which].answer != 0;
  if (where_.exclusively([&] { return tasks_[which].on_worker; })) {
    require(answered, "what a task wrote is not seen after a wait for it");
  }
}

void pool_run::check_future(task which) {
  outcome told = outcome::returned;
  try {
    pool_.future_of(which)->get();
  } catch (const planned_error&) {
    told = outcome::threw;
  } catch (const cancelled&) {
    told = outcome::none;
  }
  where_.exclusively([&] {
    require(told == tasks_[which].ended, "a future's result is not what became of its task");
    require(told == outcome::none || tasks_[which].capture.expired(),
            "a future was ready before its callable was destroyed");
  });
}

void pool_run::check_statistics() {
  if (lasting_) return;
  const history::record before = log_.history();
  const statistics seen = pool().stats();
  log_.report(history::audit(before, seen, log_.history()));
}

}  // namespace tidypool::harness
