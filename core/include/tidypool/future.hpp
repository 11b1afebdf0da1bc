#pragma once

#include <tidypool/detail/future_state.hpp>
#include <tidypool/errors.hpp>

namespace tidypool {

class thread_pool;
namespace detail {
struct layer;
}

// The result of a submitted task. It may outlive its pool, and dropping it neither blocks nor
// cancels: an exception that get() has not thrown then goes to the pool's on_error. Threads may
// share one, but only one of them may take a value with get().
// Inside a task, its waits are interruptible.
template <class R>
class future {
 public:
  future() noexcept = default;
  future(future&&) noexcept = default;
  future& operator=(future other) noexcept {
    shared_.swap(other.shared_);
    return *this;
  }
  ~future() {
    if (shared_) shared_->drop_future();
  }

  // Waits, and then moves the result out, rethrows the task's exception or throws
  // tidypool::cancelled. To take a value twice throws std::future_error.
  R get() {
    wait();
    shared().throw_if_failed();
    return shared().take_value();
  }

  // Wait until the task has ended or is cancelled, and leave the result where it is.
  void wait() const { shared().wait(timeout::max()); }
  std::future_status wait_for(timeout limit) const {
    return shared().wait(limit) ? std::future_status::ready : std::future_status::timeout;
  }

  // True if the task had not started: it never will, and its queue slot is free.
  bool cancel() {
    const auto alive = shared_;  // This may resume a coroutine that destroys the future.
    return shared().cancel();
  }
  // Asks the task to stop. True if a worker holds it: its flag is set, and its stop token stopped.
  bool interrupt() { return shared().interrupt(); }

  // The id from its task's latest submit.
  task_id id() const { return shared().id(); }
  // False for a default-made or moved-from future, whose other members throw std::future_error.
  bool valid() const noexcept { return shared_ != nullptr; }

 private:
  friend class thread_pool;
  friend struct detail::layer;

  explicit future(std::shared_ptr<detail::future_state_of<R>> shared)
      : shared_(std::move(shared)) {}

  detail::future_state_of<R>& shared() const {
    if (!shared_) throw std::future_error(std::future_errc::no_state);
    return *shared_;
  }

  std::shared_ptr<detail::future_state_of<R>> shared_;
};

}  // namespace tidypool
