#include "proptests/pools/shipped/pool_run.hpp"

#include "proptests/base/text.hpp"
#include "proptests/pools/shipped/statistics.hpp"

namespace tidypool::harness {

pool_run::pool_run(const config& settings, environment& where, std::vector<std::string> ignored,
                   bool lasting)
    : config_(settings),
      where_(where),
      lasting_(lasting),
      pool_(*this, where, hooks()),
      log_(pool_, where, {.strict = !lasting, .ignore = std::move(ignored)}) {
  log_.log = {.config = settings, .hook = true, .interrupts = true};
  where_.note_call("thread_pool()");
  pool_.start(settings);
  where_.note_return("");
}

options pool_run::hooks() {
  options chosen{.core_size = 0,  // The default would read the cgroup's files in every schedule.
                 .thread_factory = [this](work body) { return make_worker(std::move(body)); }};
  chosen.on_error = [this](const std::exception_ptr& error) {
    try {
      std::rethrow_exception(error);
    } catch (const planned_error&) {
      count_in(errors_reported_, 1);
    } catch (const std::system_error&) {  // A start failed in a resize.
      where_.note_call("on_error"), where_.note_return("");
    }
  };
  if (!config_.hooks) return chosen;
  unfinished_hooks_ = 1;
  chosen.on_thread_start = [this] { count_in(unfinished_hooks_, 1); };
  chosen.on_shutdown = chosen.on_thread_exit = [this] {
    check_statistics();
    count_in(unfinished_hooks_, -1);
  };
  chosen.on_terminated = [this] {
    where_.note_call("on_terminated"), where_.note_return("");
    require(count_in(unfinished_hooks_) == 0,
            "on_terminated ran before on_shutdown and each on_thread_exit had returned, once each");
  };
  return chosen;
}

std::thread pool_run::make_worker(work body) {
  if (config_.failing_starts >> (count_in(starts_, 1) - 1) % 32 & 1) {
    where_.note_call("the factory throws"), where_.note_return("");
    throw std::system_error(EAGAIN, std::generic_category());
  }
  count_in(worker_threads_, 1);
  return std::thread([this, body = std::move(body)] {
    body();
    count_in(worker_threads_, -1);
  });
}

void pool_run::begin(const program& p) {
  program_ = &p;
  task highest = 0;
  for (const step& each : p.steps) highest = std::max(highest, each.task);
  tasks_ = std::vector<task_notes>(highest + 1);
  if (!config_.warm) return;
  take({op::prestart_all});
  where_.wait_until_quiet();
}

// Each thread keeps a share in `owner` until it has taken its steps.
std::vector<std::thread> pool_run::start_threads(const std::shared_ptr<void>& owner) {
  std::vector<std::thread> threads;
  for (int actor = 0; actor < pool_threads; ++actor) {
    if (!program_->has_actor(actor)) continue;
    count_in(acting_threads_, 1);
    const char letter = static_cast<char>('B' + threads.size());
    threads.emplace_back([this, actor, letter, share = owner]() mutable {
      where_.name_thread(std::string("thread ") + letter);
      act(actor);
      count_in(acting_threads_, -1);
      share.reset();
    });
  }
  return threads;
}

history::judgement pool_run::direct(const program& p) {
  begin(p);
  std::shared_ptr<void> owner(this, [](pool_run* run) { run->destroy_pool(); });
  const std::weak_ptr<void> watched = owner;
  std::vector<std::thread> threads = start_threads(owner);
  // A program may wait for a shutdown that it never calls, or block every worker on a full queue.
  // A shutdown ends both, but under finish_subtasks only shutdown_now frees those workers.
  const bool needs_stop = config_.finish_subtasks && config_.on_reject == model::policy::block;
  if (!config_.lingers && !needs_stop) owner.reset();
  for (int calls = 0;;) {
    where_.wait_until_quiet();
    const std::shared_ptr<void> alive = watched.lock();
    if (!is_at_rest(alive != nullptr)) continue;
    if (needs_stop ? calls == 2 : calls == 1 || !alive || count_in(acting_threads_) == 0) break;
    take({calls++ == 0 ? op::shutdown : op::shutdown_now});
  }
  if (owner && config_.keep_alive) outwait_keep_alive();
  owner.reset();
  for (std::thread& each : threads) each.join();
  return conclude();
}

history::record pool_run::storm(const program& p, bool last) {
  begin(p);
  for (std::thread& each : start_threads(nullptr)) each.join();
  if (last) {
    destroy_pool();
  } else {
    take({op::wait_idle});
    require(std::cmp_equal(pool().stats().completed, count_in(completed_)), "`completed` is wrong");
  }
  const history::judgement found = conclude();
  require(found.owed.empty(), "the judge could not decide");
  history::record log = log_.history();
  log.quiescent();
  where_.exclusively([&] {
    log_.log.events.clear(), log_.log.lists.clear(), log_.tasks.clear(), errors_reported_ = 0;
  });
  pool_.forget_tasks();
  return log;
}

// Checks a quiet pool, and then opens a gate or lets time pass if anybody waits for that.
// A timed wait may end at any moment, so the check counts only if nothing moved around it.
bool pool_run::is_at_rest(bool pool_is_alive) {
  const waits now = where_.exclusively([&] { return waiting_; });
  const history::record log = log_.history();
  const std::size_t events = where_.exclusively([&] { return log_.log.events.size(); });
  where_.wait_until_quiet();
  const statistics seen = pool_is_alive ? pool().stats() : statistics{};
  if (where_.exclusively([&] { return waiting_ != now || log_.log.events.size() != events; })) {
    return false;
  }
  if (pool_is_alive && where_.reporting()) {
    where_.note_call("stats()");
    where_.note_return(text::counted(seen.workers, "worker") + ", " + std::to_string(seen.busy) +
                       " busy, " + std::to_string(seen.queued) + " queued");
  }
  if (pool_is_alive) log_.report(history::audit_at_rest(log, seen));
  log_.report(history::audit_interrupts_at_rest(log));
  for (int gate = 0; gate < pool_gates; ++gate) {
    if (now.at_gate[gate] != 0) return take({.op = op::open, .value = gate}), false;
  }
  if (now.timed > 0) std::this_thread::sleep_for(tick);
  return now.timed == 0;
}

void pool_run::outwait_keep_alive() {
  std::vector<history::finding> found;
  do {
    std::this_thread::sleep_for(2 * tick);
    where_.wait_until_quiet();
    const statistics seen = pool().stats();
    found = history::audit_after_keep_alive(log_.history(), seen);
  } while (!found.empty() && where_.timers_may_be_late());
  log_.report(found);
}

void pool_run::destroy_pool() {
  for (const step& each : program_->steps) {  // Nobody is left to open them for the director.
    if (each.op == op::wait_at && std::this_thread::get_id() == director_) open(each.value);
  }
  log_.destroy([] {}, op::close);
  require(count_in(worker_threads_) == 0, "a worker's thread outlived the destructor",
          "terminated_means_no_workers");
}

history::judgement pool_run::conclude() {
  history::judgement found = log_.judge(true);
  int errors = 0;
  for (task which = 0; which < std::ssize(tasks_); ++which) {
    const task_notes& one = tasks_[which];
    require(where_.exclusively([&] { return one.capture.expired(); }),
            "a task's callable was never destroyed");
    errors += where_.exclusively([&] {
      const bool is_unread = one.handle == handle::dropped_future;
      return one.ended == outcome::threw &&
             (is_unread || (one.handle == handle::receipt && one.on_worker));
    });
    const future<void>* result = pool_.future_of(which);
    if (result == nullptr) continue;
    // A worker of a pool that lasts may have yet to make it ready.
    require(result->wait_for(lasting_ ? default_timeout : seconds(0)) == std::future_status::ready,
            "a future is still pending, and its pool is done");
    check_future(which);
  }
  require(errors == count_in(errors_reported_), "on_error did not get each task's exception once");
  return found;
}

void pool_run::require(bool condition, std::string_view what, std::string_view broken) {
  if (!condition) log_.report({{broken, std::string(what), {}}});
}

int pool_run::count_in(int& counter, int change) {
  return where_.exclusively([&] { return counter += change; });
}

}  // namespace tidypool::harness
