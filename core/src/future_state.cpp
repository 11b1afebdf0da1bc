#include <tidypool/detail/future_state.hpp>

#include "pool.hpp"

namespace tidypool::detail {

// Lives on the stack of a thread that waits for the future.
struct future_state::waiter {
  interruption* parked;
  waiter* next;
};

void future_state::submitted(std::weak_ptr<pool> to, task_id id) noexcept {
  const std::lock_guard guard(mutex_);
  pool_ = std::move(to);
  id_ = id;
}

bool future_state::hold() noexcept {
  const std::lock_guard guard(mutex_);
  if (phase_ != phase::pending) return false;
  phase_ = phase::held;
  return true;
}

void future_state::unhold() noexcept {
  const std::lock_guard guard(mutex_);
  phase_ = phase::pending;
}

std::exception_ptr future_state::run() noexcept {
  ran_under_ = interruption::current;
  try {
    call();
  } catch (...) {
    error_ = std::current_exception();
  }
  return error_;
}

void future_state::drop_task() noexcept {
  if (std::exchange(task_dropped_, true)) return;
  destroy_callable();
  settle(true);
}

void future_state::publish() noexcept {
  const std::lock_guard guard(mutex_);
  ready_.store(true, std::memory_order_release);
  for (const waiter* each = waiters_; each; each = each->next) each->parked->unpark();
}

bool future_state::wait(timeout limit) {
  throw_if_interrupted();
  if (ready_ || limit <= timeout::zero()) return ready_;
  const deadline end = after(limit);

  static constinit thread_local spin_record spins;
  if (limit >= longest_spin && spins.should_spin()) {
    const bool paid_off = spin_until(ready_);
    spins.note(paid_off);
    if (paid_off) {
      throw_if_interrupted();
      return true;
    }
  }

  interruption never_raised;
  std::unique_lock guard(mutex_);
  waiter self{interruption::current ? interruption::current : &never_raised, waiters_};
  waiters_ = &self;
  guard.unlock();
  self.parked->park(ready_, end);
  guard.lock();
  waiter** link = &waiters_;
  while (*link != &self) link = &(*link)->next;
  *link = self.next;
  throw_if_interrupted();
  return ready_;
}

// The phase never changes once the future is ready.
void future_state::throw_if_failed() {
  if (phase_ == phase::cancelled) throw cancelled();
  if (!error_) return;
  mark_as_read();
  std::rethrow_exception(error_);
}

void future_state::mark_as_read() noexcept { was_read_.store(true, std::memory_order_relaxed); }

bool future_state::listen(listener& added) noexcept {
  const std::lock_guard guard(mutex_);
  if (settled_) return false;
  added.next = std::exchange(listeners_, &added);
  return true;
}

// The queue comes first: marking a task that is still queued would let a worker take a husk.
bool future_state::cancel() {
  if (const auto [owner, id] = whereabouts(); owner && id != 0) owner->remove(id);
  return settle(false);
}

bool future_state::interrupt() {
  const auto [owner, id] = whereabouts();
  return owner && id != 0 && owner->interrupt(id);
}

task_id future_state::id() const {
  const std::lock_guard guard(mutex_);
  return id_;
}

void future_state::add_future() noexcept { ++sides_; }
void future_state::drop_future() noexcept { drop_side(); }

std::pair<std::shared_ptr<pool>, task_id> future_state::whereabouts() const {
  const std::lock_guard guard(mutex_);
  return {pool_.lock(), id_};
}

// Cancels a task that has not started, and says whether it is cancelled. One that ran is left for
// its worker to publish, unless there are listeners: they cannot be told under the pool's lock, so
// they are told here, as the rest of the task.
bool future_state::settle(bool is_task_gone) noexcept {
  std::unique_lock guard(mutex_);
  const bool has_started = phase_ == phase::held;
  if (has_started && !is_task_gone) return false;
  if (phase_ == phase::pending) phase_ = phase::cancelled;
  settled_ = true;
  listener* told = std::exchange(listeners_, nullptr);
  guard.unlock();

  if (told || !has_started) publish();
  if (is_task_gone) drop_side();
  interruption* const outer = interruption::current;
  if (has_started) interruption::current = ran_under_;
  while (told) std::exchange(told, told->next)->notify(*this, !has_started);
  interruption::current = outer;
  return !has_started;
}

void future_state::drop_side() noexcept {
  if (--sides_ > 0) return;
  destroy_value();
  std::exception_ptr error = std::exchange(error_, nullptr);
  if (error && !was_read_.load(std::memory_order_relaxed)) {
    pool_link(*this).report(std::move(error), error_source::unread_future);
  }
}

void call_with_future::operator()() const {
  if (!shared_->hold()) return;
  shared_->run();
  shared_->drop_task();
  shared_->publish();
}

}  // namespace tidypool::detail
