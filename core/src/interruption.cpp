#include "interruption.hpp"

#include <tidypool/this_task.hpp>

#include "mutex.hpp"

namespace tidypool::detail {
namespace {

// Lets a condition_variable_any wait with a lock that is two functions.
template <class Unlock, class Lock>
struct lockable {
  Unlock unlock;
  Lock lock;
};

}  // namespace

std::stop_source interruption::raise() noexcept {
  const std::lock_guard guard(mutex_);
  flag = true;
  stop_requested_ = true;
  unparked_.notify_one();
  if (waker_) (*waker_)();
  return stop_;
}

std::stop_token interruption::stop_token() {
  const std::lock_guard guard(mutex_);
  if (!stop_.stop_possible()) {
    stop_ = std::stop_source();
    if (stop_requested_) stop_.request_stop();  // It has no callback yet.
  }
  return stop_.get_token();
}

void interruption::park(const std::atomic<bool>& done, deadline end) {
  std::unique_lock guard(mutex_);
  while (!done && !flag && !has_passed(end)) wait_until(unparked_, guard, end);
}

void interruption::unpark() noexcept {
  const std::lock_guard guard(mutex_);
  unparked_.notify_one();
}

void interruption::set_waker(const std::function<void()>* wake) noexcept {
  const std::lock_guard guard(mutex_);
  waker_ = wake;
}

// mutex_ is held from the look at the flag until the wait has begun, so no interrupt falls between.
// One that arrives while the waker is set wakes every waiter, so throwing loses nobody's notify.
void interruption::wait(std::condition_variable_any& condition, const std::function<void()>& unlock,
                        const std::function<void()>& lock) {
  const std::function<void()> wake = [&] { condition.notify_all(); };
  const auto unlock_both = [&]() UNCHECKED {
    mutex_.unlock();
    unlock();
  };
  const auto lock_both = [&]() UNCHECKED {
    lock();
    mutex_.lock();
  };
  lockable<decltype(unlock_both), decltype(lock_both)> both{unlock_both, lock_both};

  const std::lock_guard guard(mutex_);
  if (!flag) {
    waker_ = &wake;
    condition.wait(both);
    waker_ = nullptr;
  }
  throw_if_interrupted();
}

void throw_if_interrupted() {
  if (this_task::clear_interrupt()) throw interrupted();
}

void wait_once(std::condition_variable_any& condition, const std::function<void()>& unlock,
               const std::function<void()>& lock) {
  interruption never_raised;
  (interruption::current ? *interruption::current : never_raised).wait(condition, unlock, lock);
}

}  // namespace tidypool::detail

namespace tidypool::this_task {

using detail::interruption;

bool is_interrupted() noexcept { return interruption::current && interruption::current->flag; }

bool clear_interrupt() noexcept {
  return interruption::current && interruption::current->flag.exchange(false);
}

void interrupt() noexcept {
  if (interruption::current) interruption::current->flag = true;
}

std::stop_token stop_token() {
  return interruption::current ? interruption::current->stop_token() : std::stop_token();
}

void sleep_for(timeout length) {
  interruption never_raised;
  (interruption::current ? *interruption::current : never_raised)
      .park(false, detail::after(length));
  detail::throw_if_interrupted();
}

}  // namespace tidypool::this_task
