// The rules shutdown, close, shutdown_now and tidy, the waits, and the end of the pool.
#include <system_error>
#include <thread>

#include "pool.hpp"

namespace tidypool::detail {

// Rule shutdown.
void pool::shutdown() {
  task_queue none;
  const locked guard(mutex_);
  if (std::exchange(closing_, false)) admission_changed_.notify_all();
  if (state_ == run_state::running) advance_to(run_state::shutdown, {}, none);
}

// Rule close.
void pool::begin_to_close() {
  task_queue none;
  const locked guard(mutex_);
  if (state_ != run_state::running) return;
  closing_ = true;
  advance_to(run_state::shutdown, {}, none);
}

// Rule shutdown_now. It is the call that one makes when memory has run out, so it can do without.
std::vector<task> pool::shutdown_now() {
  std::vector<task> handed_back;
  task_queue dropped;
  std::list<std::stop_source> stops;
  const locked guard(mutex_);
  try {
    handed_back.resize(queue_.size() + in_line_);
  } catch (const std::bad_alloc&) {
    discarded_ += queue_.size();
    std::swap(queue_, dropped);
    has_given_up_ = true;
  }
  for (task& each : handed_back) queue_.empty() ? issue_unqueued_ticket(each) : queue_.pop(each);
  for (worker& each : awake_) {
    if (!each.held) continue;
    std::stop_source stop = each.interrupt.raise();
    if (each.spare_node.empty()) continue;  // An earlier call took it, for this very task.
    each.spare_node.front() = std::move(stop);
    stops.splice(stops.end(), each.spare_node);
  }
  if (is_idle()) became_idle_.notify_all();
  if (state_ <= run_state::stop) advance_to(run_state::stop, std::move(stops), dropped);
  return handed_back;
}

// Ends a shutdown's step, and then runs the user code that it calls for.
void pool::advance_to(run_state target, std::list<std::stop_source>&& stops, task_queue& dropped) {
  const bool owes_hook =
      std::exchange(state_, target) == run_state::running && options_.on_shutdown;
  wake_all();
  admission_changed_.notify_all();
  line_moved_.notify_all();
  stops.splice(stops.end(), shutdown_source_);
  if (owes_hook || !stops.empty() || !dropped.empty()) {
    ++hooks_owed_;
    {
      const unlocked gap(mutex_);
      const callout inside(this, callout::shutdown_hook);
      for (std::stop_source& each : stops) each.request_stop();
      while (!dropped.empty()) {
        task unrun;
        dropped.pop(unrun);
        call_hook(options_.on_discard, std::move(unrun));
      }
      if (owes_hook) call_hook(options_.on_shutdown);
    }
    --hooks_owed_;
  }
  advance_line();
  tidy();
}

std::stop_token pool::shutdown_token() {
  std::list<std::stop_source> spare(1);
  const locked guard(mutex_);
  if (state_ != run_state::running) {
    spare.front().request_stop();
    return spare.front().get_token();
  }
  if (shutdown_source_.empty()) shutdown_source_.swap(spare);
  return shutdown_source_.front().get_token();
}

// Rule tidy. This alone decides that the pool is finished, and whatever may finish it calls this.
void pool::tidy() {
  if (state_ != run_state::shutdown && state_ != run_state::stop) return;
  if (!queue_.empty() || workers() > 0 || hooks_owed_ > 0) return;
  if (!line_.empty()) {
    give_up_line();
    return tidy();
  }
  state_ = run_state::tidying;
  if (options_.on_terminated) {
    const unlocked gap(mutex_);
    const callout inside(this, callout::shutdown_hook);
    call_hook(options_.on_terminated);
  }
  state_ = run_state::terminated;
  wound_down_.notify_all();
}

bool pool::await_termination(timeout limit) {
  refuse_to_wait_for_self(callout::any);
  const auto alive = shared_from_this();  // What ends this wait may end the destructor's too.
  const deadline end = after(limit);
  const locked guard(mutex_);
  while (state_ != run_state::terminated && !has_passed(end)) mutex_.wait(wound_down_, end);
  // A retired worker still runs its thread-locals' destructors, and cannot join itself.
  if (end == never && last_served_ != serial_) join_all();
  return state_ == run_state::terminated;
}

bool pool::wait_idle(timeout limit) {
  refuse_to_wait_for_self(callout::any);
  const auto alive = shared_from_this();
  const deadline end = after(limit);
  const locked guard(mutex_);
  while (!is_idle() && !has_passed(end)) {
    mutex_.wait(became_idle_, needs_usher() ? std::min(end, after(longest_retry_pause)) : end);
    if (needs_usher()) retry_line();
  }
  return is_idle();
}

void pool::refuse_to_wait_for_self(callout::kind where) const {
  if (!callout::is_inside(this, where)) return;
  throw std::system_error(std::make_error_code(std::errc::resource_deadlock_would_occur),
                          "tidypool: the pool is waiting for the thread that would wait for it");
}

void pool::close(std::shared_ptr<pool> closing) noexcept {
  if (!closing->home.is_here()) {
    closing->forever_ = closing;
    return;
  }
  closing->begin_to_close();
  if (!callout::is_inside(closing.get(), callout::any | callout::outside_report) &&
      last_served_ != closing->serial_) {
    return closing->wait_and_join();
  }

  // If no helper can be made, the pool still drains, but is never freed.
  pool* const orphan = closing.get();
  orphan->forever_ = std::move(closing);
  attempt([orphan] {
    orphan->start_thread([orphan] {
      std::thread([orphan] { std::exchange(orphan->forever_, nullptr)->wait_and_join(); }).detach();
    });
  });
}

// A join waits for the thread's thread_local destructors, and holds up the joiner's own. So one
// leaver waits, and the rest go by it unless threads pile up behind a slow one. The last wave is
// left to whoever waits for the pool's end.
void pool::join_leavers() {
  const bool is_first = joiners_ == 0;
  const std::size_t a_pile = std::max<std::size_t>(largest_, 8);
  while (exited_.size() > (is_first && state_ == run_state::running ? 0 : a_pile)) join_oldest();
}

// Once the pool has terminated. Several threads may share the work.
void pool::join_all() {
  while (!awake_.empty() || !exited_.empty() || joiners_ > 0) {
    exited_.empty() ? mutex_.wait(somebody_left_) : join_oldest();
  }
}

void pool::join_oldest() {
  std::list<worker> leaver;
  leaver.splice(leaver.end(), exited_, exited_.begin());
  ++joiners_;
  {
    const unlocked gap(mutex_);
    const callout inside(this, callout::factory);
    if (auto error = attempt([&] { leaver.front().thread->join(); })) report(std::move(error));
    leaver.clear();
  }
  --joiners_;
  if (state_ == run_state::terminated) somebody_left_.notify_all();
}

void pool::wait_and_join() noexcept {
  const locked guard(mutex_);
  while (state_ != run_state::terminated) mutex_.wait(wound_down_);
  join_all();
  while (waiting_submitters_ > 0 || outside_reports_ > 0) mutex_.wait(somebody_left_);
  is_disowned_ = true;
}

}  // namespace tidypool::detail
