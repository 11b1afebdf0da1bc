// Fork and join, for tasks that wait for tasks.
#pragma once

#include <list>
#include <tidypool/detail/chain.hpp>
#include <tidypool/thread_pool.hpp>

namespace tidypool {

namespace detail {
class group_list;
struct group_waiter;

struct loop_brake {
  bool is_on() const noexcept {
    return has_stopped->load(std::memory_order_relaxed) ||
           is_interrupted->load(std::memory_order_relaxed);
  }
  const std::atomic<bool>* has_stopped;
  const std::atomic<bool>* is_interrupted;
};

// False if the brake kept it from the end.
using range_body = std::function<bool(std::uintmax_t begin, std::uintmax_t end, loop_brake)>;
void for_each_range(thread_pool& pool, std::uintmax_t count, const range_body& body);
}  // namespace detail

// Tasks that are waited for together. Free workers run them, and the waiter runs what is left, so
// a group needs nothing of its pool to finish. Any thread may make any call.
class task_group {
 public:
  explicit task_group(thread_pool& pool);
  task_group(const task_group&) = delete;
  task_group& operator=(const task_group&) = delete;
  // Waits. A task's exception that no wait() has thrown goes to the pool's on_error.
  ~task_group();

  // Never waits for room, and is never refused. Throws std::invalid_argument for an empty task.
  void run(task work);

  // Runs this group's unstarted tasks, and no others, until all have ended and been destroyed. No
  // interrupt ends it. Then it rethrows their first exception, or else throws tidypool::cancelled
  // after a cancel(), and the group is as new. Later exceptions have gone to the pool's on_error.
  // Waits that overlap end together, and alike. Once one has returned, the group may be destroyed.
  // In one of the group's own tasks it throws std::system_error (resource_deadlock_would_occur).
  void wait();

  // No more of its tasks start, until a wait has ended. Those that are running go on.
  void cancel();

 private:
  friend class detail::group_list;

  const std::shared_ptr<detail::group_list> list_;  // Its mutex guards the rest.
  detail::neighbours<task_group> place_;
  std::list<task> unstarted_;
  std::size_t running_ = 0;
  detail::group_waiter* waiters_ = nullptr;
  bool cancelled_ = false;
  std::exception_ptr error_;
  std::atomic<const void*> renewed_by_ = nullptr;  // The thread whose wait was the last call.
};

// Calls body(index) for first <= index < last, on the caller and on free workers, and waits as a
// task_group does. After an exception no further call begins. Nor does one after an interrupt of
// the caller, and then it throws tidypool::interrupted and clears the flag.
template <std::integral First, std::integral Last, class F,
          class Index = std::common_type_t<First, Last>>
  requires std::invocable<F&, Index>
void parallel_for(thread_pool& pool, First first, Last last, F&& body) {
  if (std::cmp_greater_equal(+first, +last)) return;
  if (std::is_unsigned_v<Index> && std::cmp_less(+first, 0)) {
    throw std::invalid_argument("tidypool: first is negative, and last is of an unsigned type");
  }
  // Unsigned, since the length of a signed range may overflow.
  const auto start = static_cast<std::uintmax_t>(+first);
  detail::for_each_range(
      pool, static_cast<std::uintmax_t>(+last) - start,
      [&body, start](std::uintmax_t begin, std::uintmax_t end, detail::loop_brake brake) {
        for (; begin < end && !brake.is_on(); ++begin) {
          body(static_cast<Index>(start + begin));
        }
        return begin == end;
      });
}

}  // namespace tidypool
