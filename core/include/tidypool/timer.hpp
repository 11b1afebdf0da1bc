// Tasks for later, and tasks that repeat.
#pragma once

#include <tidypool/detail/layer.hpp>

namespace tidypool {

namespace detail {
class timer_queue;

struct timer_entry {
  bool withdraw();

  std::shared_ptr<timer_queue> queue;
  std::optional<call_with_future> pending_call;  // It owns this entry.
  std::size_t index = 0;
};
}  // namespace detail

// Offers tasks to a pool when they are due, by try_execute, so that no policy applies. One that the
// pool refuses has its future cancelled. Any thread may make any call. The pool outlives the timer.
//
// The first task starts the timer's one thread, or throws if it cannot. A time that has passed
// means now, and a huge one never. An empty task throws std::invalid_argument.
class timer {
 public:
  explicit timer(thread_pool& pool);
  timer(const timer&) = delete;
  timer& operator=(const timer&) = delete;
  // Cancels what is not yet due, and ends every series. Does not wait for what the pool has.
  ~timer();

  // Tasks that are due at the same time are offered in the order of these calls.
  template <class F>
  future<detail::result_of<F>> after(timeout delay, F&& callable) {
    return keep_until(from_now(delay), std::forward<F>(callable));
  }
  template <class Duration, class F>
  future<detail::result_of<F>> at(std::chrono::time_point<std::chrono::steady_clock, Duration> due,
                                  F&& callable) {
    return keep_until(time(timeout(due.time_since_epoch())), std::forward<F>(callable));
  }

  // A series never overlaps itself. It ends when its future is cancelled, when the pool refuses or
  // drops a run, or by an exception, which goes to on_error and to the future. A run that is under
  // way at a cancel() is the last, and the future is ready when it has ended.

  // Runs at each multiple of the period from now, less those that pass while a run is queued or
  // under way. Throws std::invalid_argument unless the period is positive.
  future<void> every(timeout period, task work);
  // Runs one gap from now, and one gap after each run has ended.
  future<void> with_delay(timeout gap, task work);

  // How many tasks are not yet due. A series counts between its runs.
  std::size_t pending() const;

 private:
  using time = std::chrono::steady_clock::time_point;

  template <class F>
  future<detail::result_of<F>> keep_until(time due, F&& callable) {
    return detail::make_kept<detail::timer_entry>(
        std::forward<F>(callable),
        [&](detail::timer_entry& entry, detail::call_with_future call) { keep(due, entry, call); });
  }
  void keep(time due, detail::timer_entry& entry, detail::call_with_future& call);
  static time from_now(timeout delay);

  const std::shared_ptr<detail::timer_queue> queue_;
};

}  // namespace tidypool
