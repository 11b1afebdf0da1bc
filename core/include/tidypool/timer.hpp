// Tasks for later, and tasks that repeat.
#pragma once

#include <tidypool/detail/layer.hpp>

namespace tidypool {

namespace detail {
class timer_queue;
struct timer_offer;

struct timer_entry {
  bool withdraw();
  void released() noexcept;

  std::shared_ptr<timer_queue> queue;
  call_with_future pending_call;  // It owns this entry.
  std::size_t index = 0;
  timer_offer* offer = nullptr;  // From when it is due until its callable is destroyed.
  bool repeats = false;
};
}  // namespace detail

// Gives tasks to a pool when they are due, or as soon afterwards as it has room and a thread. No
// policy applies. The pool's shutdown ends every series, and cancels each task that is not in its
// queue yet, and any later one. Any thread may make any call.
//
// The first task starts the timer's one thread, or throws if it cannot. A time that has passed
// means now, and a huge one never. An empty task throws std::invalid_argument.
class timer {
 public:
  explicit timer(thread_pool& pool);
  timer(const timer&) = delete;
  timer& operator=(const timer&) = delete;
  // Cancels every task that has not started, and waits until those that have are destroyed, but for
  // one that is calling this.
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

  // A series never overlaps itself. It ends when its future is cancelled, when the pool shuts down,
  // or by an exception, which goes to on_error and to the future. A run that is under way at a
  // cancel() is the last, and the future is ready when it has ended.

  // Runs at each multiple of the period from now, less those that pass while a run waits or is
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
