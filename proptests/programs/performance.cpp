#include "proptests/programs/performance.hpp"

#include <algorithm>
#include <sstream>

#include "proptests/histories/write.hpp"
#include "proptests/report/text.hpp"
#include "proptests/scheduler/search.hpp"

namespace tidypool::programs {
namespace {

std::string as_jsonl(const history::record& log) {
  std::ostringstream out;
  history::write_jsonl(out, log);
  return out.str();
}

statistics noted_statistics(const thread_pool& pool) {
  scheduler::note_call("stats()");
  const statistics seen = pool.stats();
  if (scheduler::reporting()) {
    scheduler::note_return(text::counted(seen.workers, "worker") + ", " +
                           std::to_string(seen.busy) + " busy, " + std::to_string(seen.queued) +
                           " queued");
  }
  return seen;
}

}  // namespace

performance::performance(const program& script, stage& where, std::vector<std::string> ignored)
    : program_(script),
      stage_(where),
      judging_{.strict = true, .ignore = std::move(ignored)},
      pool_(make_options(), [&where](const auto& update) { where.exclusively(update); }) {}

options performance::make_options() {
  const setup& s = program_.setup;
  const std::array<timeout, 3> keep_alives{timeout::max(), tick, timeout::zero()};
  options chosen{.core_size = static_cast<std::size_t>(s.core_size()),
                 .max_size = s.max_size(),
                 .keep_alive = keep_alives.at(s.keep_alive),
                 .core_timeout = s.core_timeout != 0,
                 .grow_first = s.grow_first != 0,
                 .on_reject = static_cast<reject_policy>(s.policy)};
  if (s.queue != 0) chosen.queue_capacity = s.queue - 1;
  chosen.thread_factory = [this](std::function<void()> body) {
    return make_worker(std::move(body));
  };
  chosen.on_error = [this](const std::exception_ptr& error) {
    try {
      std::rethrow_exception(error);
    } catch (const task_error&) {
      count(notes_.errors_reported, 1);
    } catch (const std::system_error&) {
      scheduler::note("on_error");  // A start failed in a resize.
    }
  };
  if (s.hooks != 0) add_hooks(chosen);
  return chosen;
}

void performance::add_hooks(options& chosen) {
  const auto finish_hook = [this] {
    check_statistics();
    count(notes_.unfinished_hooks, -1);
  };
  notes_.unfinished_hooks = 1;
  chosen.on_shutdown = finish_hook;
  chosen.on_thread_start = [this] { count(notes_.unfinished_hooks, 1); };
  chosen.on_thread_exit = finish_hook;
  chosen.on_terminated = [this] {
    scheduler::note("on_terminated");
    require(read_notes().unfinished_hooks == 0,
            "on_terminated ran before on_shutdown and each on_thread_exit had returned, once each");
  };
}

std::thread performance::make_worker(std::function<void()> body) {
  int start = 0;
  stage_.exclusively([&] { start = notes_.starts++; });
  if (start < 8 && (program_.setup.failing_starts >> start & 1) != 0) {
    scheduler::note("the factory throws");
    throw std::system_error(std::make_error_code(std::errc::resource_unavailable_try_again));
  }
  count(notes_.worker_threads, 1);
  return std::thread([this, body = std::move(body)] {
    body();
    count(notes_.worker_threads, -1);
  });
}

void performance::run() {
  stage_.on_deadlock([this] { judge_history(); });
  if (program_.setup.warm != 0) {
    take({.what = action::prestart_all});
    stage_.wait_until_quiet();
  }

  std::shared_ptr<thread_pool> owner(&pool_.pool(), [this](thread_pool*) { destroy_pool(); });
  const std::weak_ptr<thread_pool> watched = owner;
  std::vector<std::thread> threads;
  for (int actor = 0; actor < max_threads; ++actor) {
    if (std::ranges::count(program_.steps, actor, &step::actor) == 0) continue;
    count(notes_.acting_threads, 1);
    const char letter = static_cast<char>('B' + threads.size());
    threads.emplace_back([this, actor, letter, owner]() mutable {
      scheduler::name_thread(std::string("thread ") + letter);
      act(actor);
      count(notes_.acting_threads, -1);
      owner.reset();
    });
  }
  if (program_.setup.lingers == 0) owner.reset();
  direct(watched);
  if (owner && program_.setup.keep_alive != 0) outwait_keep_alive();
  owner.reset();
  for (std::thread& each : threads) each.join();

  judge_history();
  check_leftovers();
  stage_.on_deadlock(nullptr);
}

// A program may wait for a shutdown that it never calls, or block every worker on a full queue.
// A shutdown ends both.
void performance::direct(const std::weak_ptr<thread_pool>& pool) {
  for (bool shut_down = false;;) {
    stage_.wait_until_quiet();
    const std::shared_ptr<thread_pool> alive = pool.lock();
    if (!is_at_rest(alive.get())) continue;
    if (!alive || read_notes().acting_threads == 0 || std::exchange(shut_down, true)) return;
    take({.what = action::shutdown});
  }
}

// Audits a quiet pool, and then opens a gate or lets time pass if anybody waits for that.
// A timed wait may end at any moment, so the audit counts only if nothing moved around it.
bool performance::is_at_rest(thread_pool* pool) {
  const waits now = read_notes().waiting;
  const history::record log = pool_.history();
  stage_.wait_until_quiet();
  const statistics seen = pool != nullptr ? noted_statistics(*pool) : statistics{};
  if (read_notes().waiting != now || pool_.history().events.size() != log.events.size())
    return false;

  if (pool != nullptr) report(audit_at_rest(log, seen));
  report(audit_interrupts_at_rest(log));
  for (int gate = 0; gate < max_gates; ++gate) {
    if (now.at_gate[gate] == 0) continue;
    take({.what = action::open, .argument = gate});
    return false;
  }
  if (now.timed > 0) std::this_thread::sleep_for(tick);
  return now.timed == 0;
}

void performance::outwait_keep_alive() {
  std::vector<breach> found;
  do {
    std::this_thread::sleep_for(2 * tick);
    stage_.wait_until_quiet();
    const statistics seen = noted_statistics(pool_.pool());
    found = audit_after_keep_alive(pool_.history(), seen);
  } while (!found.empty() && stage_.timers_may_be_late());
  report(found);
}

void performance::destroy_pool() {
  if (std::this_thread::get_id() == director_) {  // Then nobody is left to open them.
    for (const step& each : program_.steps) {
      if (each.what == action::wait_at) gates_.open(each.argument);
    }
  }
  scheduler::note_call("~thread_pool()");
  pool_.destroy();
  scheduler::note_return();
  require(read_notes().worker_threads == 0, "a worker's thread outlived the destructor",
          "terminated_means_no_workers");
}

void performance::judge_history() {
  history::record log = pool_.history();
  log.quiescent();
  const history::judgement found = history::judge(log, judging_);
  if (found.verdict == history::verdict::undecided) scheduler::give_up(found.owed.front().what);
  if (found.verdict == history::verdict::pass) return;
  std::vector<std::string> broken;
  broken.reserve(found.broken.size());
  for (const history::finding& each : found.broken) broken.emplace_back(each.promise);
  stage_.fail(broken, found.broken.front().what, as_jsonl(log));
}

void performance::check_leftovers() {
  const notes last = read_notes();
  int errors = 0;
  for (int task = 0; task < max_tasks; ++task) {
    const task_notes& one = last.tasks[task];
    require(one.capture.expired(), "a task's callable was never destroyed");
    errors +=
        one.accepted && pool_.future_of(task) == nullptr && one.ended == ending::threw ? 1 : 0;
    if (const future<void>* result = pool_.future_of(task)) {
      require(result->wait_for(timeout::zero()) == std::future_status::ready,
              "a future is still pending, and its pool is gone");
      check_future(task);
    }
  }
  require(errors == last.errors_reported, "on_error did not get each task's exception once");
}

void performance::report(const std::vector<breach>& found) {
  const auto first =
      std::ranges::find_if(found, [&](const breach& b) { return !judging_.waives(b.broken); });
  if (first == found.end()) return;
  stage_.fail({std::string(first->broken)}, first->what, as_jsonl(pool_.history()));
}

void performance::require(bool condition, std::string_view what, std::string_view broken) {
  if (!condition) report({{broken, std::string(what)}});
}

void performance::count(int& counter, int change) {
  stage_.exclusively([&counter, change] { counter += change; });
}

performance::notes performance::read_notes() {
  notes copy;
  stage_.exclusively([&] { copy = notes_; });
  return copy;
}

}  // namespace tidypool::programs
