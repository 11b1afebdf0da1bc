// Tasks that overtake each other.
#pragma once

#include <tidypool/detail/layer.hpp>

namespace tidypool {

namespace detail {
class priority_queue;

struct priority_entry {
  using rank = std::pair<std::int64_t, std::uint64_t>;  // The least goes first.

  bool withdraw();

  std::shared_ptr<priority_queue> queue;
  rank place;
};
}  // namespace detail

// Each submit gives the pool a ticket, which stands for no task in particular. To run a ticket runs
// the highest task that waits, and to drop one cancels the lowest. So shutdown_now hands back one
// ticket for each waiting task. Any thread may call submit. The pool outlives this.
class prioritized {
 public:
  explicit prioritized(thread_pool& pool);
  prioritized(const prioritized&) = delete;
  prioritized& operator=(const prioritized&) = delete;
  ~prioritized() = default;  // Neither waits nor cancels: the tasks still run in order.

  // Higher goes first, and equals in order of arrival. It throws as thread_pool::submit does. If
  // the pool refuses the ticket, it is this task that never runs, whatever its priority.
  template <class F>
  future<detail::result_of<F>> submit(int priority, F&& callable) {
    return detail::make_kept<detail::priority_entry>(
        std::forward<F>(callable),
        [&](detail::priority_entry& entry, detail::call_with_future call) {
          keep(priority, entry, std::move(call));
        });
  }

 private:
  void keep(int priority, detail::priority_entry& entry, detail::call_with_future call);

  thread_pool& pool_;
  const std::shared_ptr<detail::priority_queue> queue_;
};

}  // namespace tidypool
