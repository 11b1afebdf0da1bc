// Interrupts, as the running task sees them. An interrupt is a request to one task, and never
// reaches its worker's next. Outside a worker's task, nothing is ever interrupted.
#pragma once

#include <condition_variable>
#include <functional>
#include <stop_token>
#include <tidypool/errors.hpp>
#include <tidypool/timeout.hpp>

namespace tidypool {

namespace detail {
void throw_if_interrupted();
void wait_once(std::condition_variable_any& condition, const std::function<void()>& unlock,
               const std::function<void()>& lock);
}  // namespace detail

namespace this_task {

bool is_interrupted() noexcept;   // Reads the flag, and leaves it.
bool clear_interrupt() noexcept;  // Clears the flag, and returns what it was.
void interrupt() noexcept;        // Sets the flag; the stop token is left alone.

// Stopped by shutdown_now or future::interrupt, and for good: clearing the flag does not undo it.
std::stop_token stop_token();

// Sleeps. An interrupt makes it throw tidypool::interrupted and clear the flag, at once if that is
// already set.
void sleep_for(timeout length);

// As condition.wait(lock, is_done), but an interrupt ends it as it does sleep_for. The lock is held
// when this returns or throws.
template <class Lock, class Predicate>
void wait(std::condition_variable_any& condition, Lock& lock, Predicate is_done) {
  detail::throw_if_interrupted();
  while (!is_done()) {
    detail::wait_once(condition, [&] { lock.unlock(); }, [&] { lock.lock(); });
  }
}

}  // namespace this_task
}  // namespace tidypool
