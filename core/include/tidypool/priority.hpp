// Tasks that overtake each other.
#pragma once

#include <tidypool/detail/layer.hpp>

namespace tidypool {

namespace detail {
class priority_queue;

// A call, and the ticket that it brings.
struct priority_entry : kept_work {
  enum class ticket_stage : char { offered, pooled, apart };

  bool withdraw();
  static void released() noexcept {}
  task redeem() noexcept final;
  void dropped() noexcept final;

  std::shared_ptr<priority_queue> queue;
  call_with_future call;  // It owns this entry.
  neighbours<priority_entry> place;
  int priority = 0;
  ticket_stage stage = ticket_stage::offered;

 protected:
  ~priority_entry() = default;
};
}  // namespace detail

// Each submit gives the pool a ticket, which stands for no task in particular. To run a ticket runs
// the highest task that waits, and to drop one cancels the lowest. So shutdown_now hands back one
// ticket for each waiting task. Any thread may call submit.
class prioritized {
 public:
  explicit prioritized(thread_pool& pool);
  prioritized(const prioritized&) = delete;
  prioritized& operator=(const prioritized&) = delete;
  ~prioritized() = default;  // Neither waits nor cancels: the tasks still run in order.

  // Higher goes first, and equals in order of arrival. It throws as thread_pool::submit does. If
  // the pool refuses the ticket, the policy falls on this task, whatever its priority.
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

  const std::shared_ptr<detail::priority_queue> queue_;
};

}  // namespace tidypool
