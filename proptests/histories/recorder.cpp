#include "proptests/histories/recorder.hpp"

#include <algorithm>
#include <utility>

namespace tidypool::history {
namespace {

result whether(bool yes) { return yes ? result::yes : result::no; }

result from_admission(admission outcome) {
  constexpr std::array results{result::accepted, result::ran_in_caller, result::discarded,
                               result::rejected};
  return results.at(static_cast<std::size_t>(outcome));
}

model::config config_of(const options& chosen) {
  constexpr std::array policies{model::policy::abort, model::policy::caller_runs,
                                model::policy::discard, model::policy::discard_oldest,
                                model::policy::block};
  const auto* policy = std::get_if<reject_policy>(&chosen.on_reject);
  return {
      .core_size = static_cast<model::count>(chosen.core_size),
      .max_size = static_cast<model::count>(
          chosen.max_size.value_or(std::max<std::size_t>(chosen.core_size, 1))),
      .queue_capacity = chosen.queue_capacity,
      .on_reject = policy ? policies.at(static_cast<std::size_t>(*policy)) : model::policy::handler,
      .core_timeout = chosen.core_timeout,
      .grow_first = chosen.grow_first};
}

}  // namespace

template <class Update>
void recorder::write(Update update) {
  if (exclusively_) return exclusively_(std::ref(update));
  const std::lock_guard guard(mutex_);
  update();
}

// `make` calls the pool, and fills in the return.
template <class Call>
result recorder::logged(event call, Call make) {
  write([&] {
    call.thread = self().thread;
    log_.events.push_back(call);
  });
  event returned{.kind = kind::ret, .op = call.op, .thread = call.thread};
  try {
    make(returned);
  } catch (...) {
    returned.result = result::error;
  }
  write([&] { log_.events.push_back(returned); });
  return returned.result;
}

// `make` submits the task, sets the handle, and gives the outcome as far as it can tell.
template <class Call>
result recorder::submitted(op how, id task, Call make) {
  write([&] { log_.call(self().thread, how, task); });
  result outcome = result::error;
  handle made;
  try {
    outcome = make(made);
  } catch (const rejected&) {
    outcome = result::rejected;
  } catch (...) {
    outcome = result::error;
  }
  write([&] {
    const caller& me = self();
    const bool named = made.in_pool != 0;
    if (me.ran == task && log_.config->on_reject != model::policy::handler)
      outcome = result::ran_in_caller;
    if (named && me.discarded == made.in_pool) outcome = result::discarded;
    if (named && me.handled == made.in_pool) outcome = result::rejected;
    made.discarded = outcome == result::discarded;
    if (handles_.size() <= task) handles_.resize(task + std::size_t{1});
    handles_[task] = made;
    log_.ret(me.thread, how, outcome);
  });
  return outcome;
}

recorder::recorder(options chosen, exclusion exclusively)
    : exclusively_(std::move(exclusively)),
      owned_(std::make_unique<thread_pool>(hooked(std::move(chosen)))),
      pool_(owned_.get()) {}

options recorder::hooked(options chosen) {
  log_.config = config_of(chosen);
  log_.hook = log_.interrupts = true;
  chosen.on_terminated = [this, theirs = std::move(chosen.on_terminated)] {
    const auto workers = static_cast<std::int32_t>(pool_->stats().workers);
    write([&] { log_.terminated(workers); });
    if (theirs) theirs();
  };
  chosen.on_discard = [this, theirs = std::move(chosen.on_discard)](task lost) {
    const task_id which = lost.id();
    write([&] {
      log_.dropped(static_cast<id>(which));
      self().discarded = which;
    });
    if (theirs) theirs(std::move(lost));
    write([&] { self().discarded = which; });  // Again, as the hook may have submitted.
  };
  if (auto* handler = std::get_if<std::function<void(task)>>(&chosen.on_reject)) {
    *handler = [this, theirs = std::move(*handler)](task refused) {
      const task_id which = refused.id();
      theirs(std::move(refused));
      write([&] { self().handled = which; });
    };
  }
  return chosen;
}

recorder::caller& recorder::self() {
  const caller fresh{.thread = static_cast<id>(callers_.size())};
  return callers_.try_emplace(std::this_thread::get_id(), fresh).first->second;
}

std::function<void()> recorder::wrapped(id task, body work) {
  return [this, task, work = std::move(work)] {
    write([&] {
      if (self().outermost == nobody) self().outermost = task;
      log_.start(self().thread, task);
    });
    std::exception_ptr error;
    try {
      if (work) work();
    } catch (const interrupted&) {
      saw_interrupt();
    } catch (...) {
      error = std::current_exception();
    }
    // The flag is read inside the log, so that no shutdown_now can return between it and the end.
    write([&] {
      caller& me = self();
      if (me.outermost == task && this_task::is_interrupted()) log_.interrupted(task);
      if (me.outermost == task) me.outermost = nobody;
      me.ran = task;
      log_.end(me.thread, task);
    });
    if (error) std::rethrow_exception(std::move(error));
  };
}

result recorder::submit(id task, body work) {
  return submitted(op::submit, task, [&](handle& made) {
    const receipt given = pool_->execute(wrapped(task, std::move(work)));
    made.in_pool = given.id;
    return from_admission(given.outcome);
  });
}

result recorder::try_submit(id task, body work) {
  return submitted(op::try_submit, task, [&](handle& made) {
    const receipt given = pool_->try_execute(wrapped(task, std::move(work)));
    made.in_pool = given.id;
    return from_admission(given.outcome);
  });
}

result recorder::submit_with_future(id task, body work) {
  return submitted(op::submit, task, [&](handle& made) {
    future<void> given = pool_->submit(wrapped(task, std::move(work)));
    made.in_pool = given.id();
    write([&] { made.result = &futures_.emplace_back(std::move(given)); });
    return result::accepted;
  });
}

recorder::handle recorder::handle_of(id task) {
  handle found;
  write([&] { found = task < handles_.size() ? handles_[task] : handle{}; });
  return found;
}

future<void>* recorder::future_of(id task) { return handle_of(task).result; }

result recorder::remove(id task) {
  const task_id which = handle_of(task).in_pool;
  if (which == 0) return result::no;
  return logged({.op = op::remove, .task = task},
                [&](event& e) { e.result = whether(pool_->remove(which)); });
}

result recorder::cancel(id task) {
  future<void>* const which = future_of(task);
  if (which == nullptr) return result::no;
  return logged({.op = op::cancel, .task = task},
                [&](event& e) { e.result = whether(which->cancel()); });
}

result recorder::interrupt(id task) {
  future<void>* const which = future_of(task);
  if (which == nullptr) return result::no;
  return logged({.op = op::interrupt, .task = task},
                [&](event& e) { e.result = whether(which->interrupt()); });
}

void recorder::shutdown() {
  logged({.op = op::shutdown}, [&](event&) { pool_->shutdown(); });
}

std::vector<task> recorder::shutdown_now() {
  write([&] { log_.call(self().thread, op::shutdown_now); });
  std::vector<task> tasks = pool_->shutdown_now();
  write([&] {
    std::vector<id> list;
    list.reserve(tasks.size());
    for (const task& each : tasks) list.push_back(static_cast<id>(each.id()));
    log_.hand_back(self().thread, std::move(list));
  });
  return tasks;
}

result recorder::await_termination(timeout limit) {
  return logged({.op = op::await_termination},
                [&](event& e) { e.result = whether(pool_->await_termination(limit)); });
}

result recorder::wait_idle(timeout limit) {
  return logged({.op = op::wait_idle},
                [&](event& e) { e.result = whether(pool_->wait_idle(limit)); });
}

void recorder::destroy() {
  if (!owned_) return;
  logged({.op = op::await_termination}, [&](event& e) {
    logged({.op = op::shutdown}, [&](event&) { owned_.reset(); });
    e.result = result::yes;
  });
}

result recorder::prestart_one() {
  return logged({.op = op::prestart_one},
                [&](event& e) { e.result = whether(pool_->prestart_one()); });
}

result recorder::prestart_all() {
  return logged({.op = op::prestart_all},
                [&](event& e) { e.value = static_cast<std::int32_t>(pool_->prestart_all()); });
}

result recorder::resize(std::int32_t core_size, std::int32_t max_size) {
  return logged({.op = op::resize, .value = core_size, .max_size = max_size},
                [&](event&) { pool_->resize(core_size, max_size); });
}

result recorder::set_core_size(std::int32_t size) {
  return logged({.op = op::set_core_size, .value = size},
                [&](event&) { pool_->set_core_size(size); });
}

result recorder::set_max_size(std::int32_t size) {
  return logged({.op = op::set_max_size, .value = size},
                [&](event&) { pool_->set_max_size(size); });
}

result recorder::set_core_timeout(bool on) {
  return logged({.op = op::set_core_timeout, .value = on ? 1 : 0},
                [&](event&) { pool_->set_core_timeout(on); });
}

void recorder::saw_interrupt() {
  write([&] { log_.interrupted(self().outermost); });
}

void recorder::interrupt_self() {
  id task = nobody;
  write([&] { task = self().outermost; });
  logged({.op = op::interrupt, .task = task}, [](event&) { this_task::interrupt(); });
}

record recorder::history() {
  record log;
  std::unordered_map<id, id> tasks;  // By the pool's ids.
  write([&] {
    log = log_;
    for (id task = 0; task < handles_.size(); ++task) {
      if (!handles_[task].discarded) tasks[static_cast<id>(handles_[task].in_pool)] = task;
    }
  });
  const auto translate = [&](id& which) {
    const auto found = tasks.find(which);
    which = found != tasks.end() ? found->second : nobody;
  };
  for (event& e : log.events) {
    if (e.kind == kind::dropped) translate(e.task);
  }
  std::erase_if(log.events,
                [](const event& e) { return e.kind == kind::dropped && e.task == nobody; });
  for (std::vector<id>& list : log.lists) {
    std::ranges::for_each(list, translate);
    std::erase(list, nobody);
  }
  return log;
}

}  // namespace tidypool::history
