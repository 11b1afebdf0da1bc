// What the threads and the tasks of a program do.
#include <algorithm>

#include "proptests/programs/performance.hpp"
#include "proptests/scheduler/search.hpp"

namespace tidypool::programs {

using history::result;

template <class Wait>
auto performance::counted_in(int& counter, Wait wait) {
  count(counter, 1);
  const auto leave = [this](int* counted) { count(*counted, -1); };
  const std::unique_ptr<int, decltype(leave)> waiting(&counter, leave);
  return wait();
}

void performance::act(int actor) {
  for (const step& each : program_.steps) {
    if (each.actor == actor) take(each);
  }
}

// An interrupted task ends, and leaves its flag set for the pool to clear.
void performance::run_task(int task) {
  if (scheduler::reporting()) scheduler::note_call("task " + std::to_string(task));
  scheduler::schedule_point();
  ending ended = ending::returned;
  try {
    act(actor_of(task));
  } catch (const interrupted&) {
    scheduler::note_return("interrupted");
    this_task::interrupt();
  } catch (const task_error&) {
    scheduler::note_return();
    ended = ending::threw;
  }
  stage_.exclusively([&] { notes_.tasks[task].ended = ended; });
  scheduler::note_return();
  if (ended == ending::threw) throw task_error();
}

void performance::take(const step& next) {
  if (scheduler::reporting()) scheduler::note_call(describe(next));
  scheduler::note_return(history::name(perform(next)));
}

result performance::perform(const step& next) {
  const int argument = next.argument;
  const bool in_task = next.actor >= max_threads;
  switch (next.what) {
    case action::execute:
    case action::try_execute:
    case action::submit:
      return submit(next.what, argument);
    case action::remove:
    case action::cancel:
    case action::interrupt:
    case action::get:
      return submitted_[argument] ? use_task(next) : result::none;
    case action::await_termination:
    case action::wait_idle:
      return wait_for_pool(next);
    case action::resize:
      return pool_.resize(core_of(argument), max_of(argument));
    case action::set_core_timeout:
      return pool_.set_core_timeout(argument != 0);
    case action::prestart_one:
      return pool_.prestart_one();
    case action::prestart_all:
      return pool_.prestart_all();
    case action::wait_at:
      counted_in(notes_.waiting.at_gate[argument], [&] { gates_.wait_at(argument); });
      break;
    case action::open:
      gates_.open(argument);
      break;
    case action::shutdown:
      pool_.shutdown();
      break;
    case action::shutdown_now:
      pool_.shutdown_now();
      break;
    case action::stats:
      check_statistics();
      break;
    case action::sleep:
      counted_in(notes_.waiting.timed, [] { this_task::sleep_for(tick); });
      break;
    case action::interrupt_self:
      if (in_task) pool_.interrupt_self();
      break;
    case action::throw_error:
      if (in_task) throw task_error();
      break;
  }
  return result::none;
}

result performance::submit(action how, int task) {
  task_notes& noted = notes_.tasks[task];
  auto capture = std::make_shared<int>(task);
  bool claimed = false;
  stage_.exclusively([&] {
    claimed = std::exchange(noted.claimed, true);
    if (!claimed) noted.capture = capture;
  });
  if (claimed) return result::none;

  std::function<void()> body = [this, capture = std::move(capture)] { run_task(*capture); };
  const auto call = how == action::execute       ? &history::recorder::submit
                    : how == action::try_execute ? &history::recorder::try_submit
                                                 : &history::recorder::submit_with_future;
  const result outcome = (pool_.*call)(task, std::move(body));
  stage_.exclusively([&] { noted.accepted = outcome == result::accepted; });
  submitted_[task] = true;
  return outcome;
}

result performance::use_task(const step& next) {
  const int task = next.argument;
  if (next.what == action::remove) return pool_.remove(task);
  if (next.what == action::cancel) return pool_.cancel(task);
  if (next.what == action::interrupt) return pool_.interrupt(task);

  const future<void>* awaited = pool_.future_of(task);
  if (awaited == nullptr) return result::none;
  if (next.actor < max_threads) {
    awaited->wait();
  } else if (counted_in(notes_.waiting.timed, [&] { return awaited->wait_for(tick); }) !=
             std::future_status::ready) {
    return result::no;
  }
  check_future(task);
  check_completed(task);
  return result::yes;
}

result performance::wait_for_pool(const step& next) {
  const auto wait = [&](timeout limit) {
    return next.what == action::wait_idle ? pool_.wait_idle(limit) : pool_.await_termination(limit);
  };
  if (next.argument == 0) return wait(timeout::max());
  return counted_in(notes_.waiting.timed, [&] { return wait(tick); });
}

void performance::check_future(int task) {
  ending told = ending::returned;
  try {
    pool_.future_of(task)->get();
  } catch (const task_error&) {
    told = ending::threw;
  } catch (const cancelled&) {
    told = ending::none;
  }
  const task_notes noted = read_notes().tasks[task];
  require(told == noted.ended, "a future's result is not what became of its task");
  require(told == ending::none || noted.capture.expired(),
          "a future was ready before its callable was destroyed");
}

void performance::check_completed(int task) {
  std::uint64_t seen = 0;
  stage_.exclusively([&] {
    task_notes& noted = notes_.tasks[task];
    noted.seen_complete = noted.accepted && noted.ended != ending::none;
    seen = std::ranges::count(notes_.tasks, true, &task_notes::seen_complete);
  });
  require(pool_.pool().stats().completed >= seen,
          "a future was ready before its task was counted as completed");
}

void performance::check_statistics() {
  const history::record before = pool_.history();
  const statistics seen = pool_.pool().stats();
  report(audit(before, seen, pool_.history()));
}

}  // namespace tidypool::programs
