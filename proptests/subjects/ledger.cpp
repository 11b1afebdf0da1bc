#include "proptests/subjects/ledger.hpp"

#include <algorithm>
#include <chrono>
#include <sstream>
#include <thread>
#include <utility>

#include "models/promise.hpp"
#include "proptests/histories/write.hpp"
#include "proptests/scheduler/search.hpp"

namespace tidypool::subjects {
namespace {

using history::op;
using model::promise;
using scheduler::bookkeeping;

// A pool may poll for work. It is stuck once this many timed waits in a row have led to nothing,
constexpr std::size_t patient_polls = 1000;
// and a task is not being served if all the workers sleep for longer than this beside it.
constexpr std::chrono::seconds longest_poll{1};

bool names(const std::vector<history::finding>& found, promise which) {
  return std::ranges::count(found, model::name(which), &history::finding::promise) != 0;
}

// The threads that are no callers are numbered as the report numbers them.
history::record with_workers_named(history::record log) {
  for (const history::event& e : log.events) {
    if (e.thread == history::nobody || e.thread < log.thread_names.size()) continue;
    log.thread_names.resize(e.thread + 1);
  }
  unsigned workers = 0;
  for (std::string& name : log.thread_names) {
    if (name.empty()) name = "worker " + std::to_string(++workers);
  }
  return log;
}

}  // namespace

ledger::ledger(std::vector<std::string> ignored) : judging_{.ignore = std::move(ignored)} {
  log_.events.reserve(64);
}

void ledger::open(op what, id task) {
  log_.call(scheduler::thread_number(), what, task);
  calls_.emplace_back(scheduler::thread_number(), what);
  closing_ = closing_ || history::shuts_down(what);
}

void ledger::close(op what, history::result outcome) {
  log_.ret(scheduler::thread_number(), what, outcome);
  calls_.erase(std::ranges::find(calls_, open_call(scheduler::thread_number(), what)));
}

void ledger::introduce(std::size_t caller) {
  const bookkeeping scope(this);
  if (!scheduler::reporting()) return;
  const std::size_t thread = scheduler::thread_number();
  log_.thread_names.resize(std::max(log_.thread_names.size(), thread + 1));
  log_.thread_names[thread] = std::string("thread ") + static_cast<char>('A' + caller);
  scheduler::name_thread(log_.thread_names[thread]);
}

id ledger::submitting() {
  const bookkeeping scope(this);
  const auto task = static_cast<id>(tasks_.size());
  tasks_.emplace_back();
  open(op::submit, task);
  if (scheduler::reporting()) scheduler::note_call("submit(" + std::to_string(task) + ")");
  return task;
}

void ledger::submitted(id task, history::result outcome) {
  const bookkeeping scope(this);
  if (outcome == history::result::accepted) {
    scheduler::mark(took_a_task);
    if (tasks_[task].runner == scheduler::thread_number()) outcome = history::result::ran_in_caller;
  }
  tasks_[task].accepted = outcome == history::result::accepted;
  close(op::submit, outcome);
  scheduler::note_return(history::name(outcome));
}

void ledger::calling(op what) {
  const bookkeeping scope(this);
  open(what);
  if (scheduler::reporting()) scheduler::note_call(std::string(history::name(what)) + "()");
}

void ledger::returned(op what) {
  const bookkeeping scope(this);
  const bool waits = what == op::await_termination || what == op::wait_idle;
  close(what, waits ? history::result::yes : history::result::none);
  scheduler::note_return();
}

void ledger::handed_back(std::vector<id> tasks) {
  const bookkeeping scope(this);
  std::string list;
  for (const id task : tasks) list += (list.empty() ? "" : ", ") + std::to_string(task);
  scheduler::note_return("[" + list + "]");
  log_.hand_back(scheduler::thread_number(), std::move(tasks));
  std::erase(calls_, open_call(scheduler::thread_number(), op::shutdown_now));
}

// In the history a destructor is a shutdown inside a wait for termination. So it may accept a
// task's own submit to the last, and if it hangs, the pool has failed to terminate.
void ledger::destroying() {
  const bookkeeping scope(this);
  open(op::await_termination);
  open(op::shutdown);
  scheduler::note_call("destructor");
}

void ledger::destroyed() {
  const bookkeeping scope(this);
  close(op::shutdown);
  close(op::await_termination, history::result::yes);
  scheduler::note_return();
  gone_ = true;
  fail_if_any(history::judge(log_, judging_).broken, log_);
}

bool ledger::started(id task) {
  const bookkeeping scope(this);
  const id thread = scheduler::thread_number();
  log_.start(thread, task);
  tasks_[task].runner = thread;
  if (scheduler::reporting()) scheduler::note_call("task " + std::to_string(task));
  if (gone_) fail_if_any(history::judge(log_, judging_).broken, log_);
  return std::ranges::count(calls_, thread, &open_call::first) == 0;
}

void ledger::ended(id task) {
  const bookkeeping scope(this);
  log_.end(scheduler::thread_number(), task);
  tasks_[task].ended = true;
  scheduler::note_return("done");
}

// Nothing waits for a task that can no longer run. Where tasks may be lost, the loss is its fate.
void ledger::released(id task) {
  const bookkeeping scope(this);
  if (tasks_[task].runner != history::nobody) return;
  tasks_[task].released = true;
  if (!closing_ && judging_.waives(model::name(promise::no_task_lost))) log_.dropped(task);
}

bool ledger::pool_is_gone() const {
  const bookkeeping scope(this);
  return gone_;
}

std::size_t ledger::burst_of(std::size_t caller) {
  const bookkeeping scope(this);
  bursts_.resize(std::max(bursts_.size(), caller + 1));
  return bursts_[caller];
}

void ledger::end_burst(std::size_t caller) {
  const bookkeeping scope(this);
  if (caller < bursts_.size()) ++bursts_[caller];
}

id ledger::waiting_task() const {
  const auto found = std::ranges::find_if(tasks_, &task_record::is_waiting);
  return found == tasks_.end() ? history::nobody : static_cast<id>(found - tasks_.begin());
}

void ledger::wait_for_starts(std::size_t caller, std::size_t burst) {
  const auto ready = [&] {
    return closing_ || (bursts_[caller] > burst && waiting_task() == history::nobody);
  };
  scheduler::wait_until(this, ready, "the other tasks to start");
}

void ledger::wait_for_ends() {
  const auto ready = [&] {
    return closing_ || (waiting_task() == history::nobody &&
                        std::ranges::none_of(tasks_, &task_record::is_running));
  };
  scheduler::wait_until(this, ready, "the accepted tasks to end");
}

void ledger::sleep_briefly() {
  const auto count = [&](std::size_t change) {
    const bookkeeping scope(this);
    sleepers_ += change;
  };
  count(1);
  std::this_thread::sleep_for(std::chrono::microseconds(100));
  count(-1);
}

void ledger::on_quiet(bool deadlock) {
  const bookkeeping scope(this);
  const bool progress = sleepers_ > 0 || log_.events.size() != events_at_last_quiet_;
  events_at_last_quiet_ = log_.events.size();
  fruitless_waits_ = progress ? 0 : fruitless_waits_ + 1;
  if (deadlock || fruitless_waits_ == patient_polls) {
    fail_if_stuck(true);
  } else if (scheduler::time_to_pass() > longest_poll) {
    fail_if_stuck(false);
  }
  if (deadlock) {
    fail_if_any({{.promise = "deadlock", .what = "no thread can run", .evidence = {}}}, log_);
  }
}

void ledger::fail_if_stuck(bool for_good) {
  std::vector<history::finding> found;
  const auto add = [&](promise which, std::string what) {
    if (judging_.waives(model::name(which)) || names(found, which)) return;
    found.push_back({.promise = model::name(which), .what = std::move(what), .evidence = {}});
  };
  if (const id task = waiting_task(); task != history::nobody && !closing_) {
    add(promise::queue_is_served,
        "task " + std::to_string(task) + " waits in the queue, and no worker comes for it");
  }
  history::record shown = log_;
  if (for_good) {
    const bool no_task_runs = std::ranges::none_of(tasks_, &task_record::is_running);
    if (no_task_runs) shown.quiescent();
    for (history::finding& breach : history::judge(shown, judging_).broken) {
      found.push_back(std::move(breach));
    }
    for (const auto& [thread, what] : calls_) {
      const bool awaits_end = history::shuts_down(what) || what == op::await_termination;
      if (!awaits_end || !closing_ || !no_task_runs) continue;
      add(promise::terminates, "the pool was shut down and no task was running, but " +
                                   std::string(history::name(what)) + " never returned");
    }
    if (!found.empty() && !calls_.empty()) {
      found.push_back({.promise = "deadlock", .what = {}, .evidence = {}});
    }
  }
  fail_if_any(found, shown);
}

void ledger::fail_if_any(const std::vector<history::finding>& found,
                         const history::record& shown) const {
  if (found.empty()) return;
  std::vector<std::string> broken;
  broken.reserve(found.size());
  for (const history::finding& breach : found) broken.emplace_back(breach.promise);
  std::ostringstream lines;
  if (scheduler::reporting()) history::write_jsonl(lines, with_workers_named(shown));
  scheduler::fail(broken, found.front().what, lines.str());
}

}  // namespace tidypool::subjects
