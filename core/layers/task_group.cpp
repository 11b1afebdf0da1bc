#include <system_error>
#include <tidypool/detail/layer.hpp>
#include <tidypool/task_group.hpp>

namespace tidypool::detail {

// Lists the groups that have unstarted tasks, oldest first. The pool gets none of those tasks, but
// one ticket at a time, which sends a worker here. So what the pool refuses or drops loses nothing.
//
// The groups that nest in one thread's wait share a list. Most of their tasks then cost the pool
// nothing, and a worker that comes takes the outermost, which is likely to be the largest.
class group_list : public std::enable_shared_from_this<group_list> {
 public:
  explicit group_list(thread_pool& served) : owner(served) {}

  static std::shared_ptr<group_list> for_new_group(thread_pool& served) {
    if (waited_for && &waited_for->list_->owner == &served) return waited_for->list_;
    return std::make_shared<group_list>(served);
  }

  void add(task_group& group, task&& work) {
    std::list<task> added;
    added.push_back(std::move(work));
    std::unique_lock guard(mutex_);
    if (group.unstarted_.empty()) list_group(group);
    group.unstarted_.splice(group.unstarted_.end(), added);
    if (group.waiters_ > 0) changed_.notify_all();
    send_ticket(guard);
  }

  void cancel_group(task_group& group) {
    const std::lock_guard guard(mutex_);
    group.cancelled_ = true;
  }

  // Returns the first exception, and whether the group was cancelled.
  std::pair<std::exception_ptr, bool> finish_group(task_group& group) {
    std::unique_lock guard(mutex_);
    if (group.running_ > 0) refuse_to_wait_for_own(group);
    const task_group* const outer = std::exchange(waited_for, &group);
    ++group.waiters_;
    while (!group.unstarted_.empty() || group.running_ > 0) {
      group.unstarted_.empty() ? changed_.wait(guard) : run_next_of(group, guard);
    }
    waited_for = outer;
    std::pair outcome(group.error_, group.cancelled_);
    if (--group.waiters_ == 0) {
      group.error_ = nullptr;
      group.cancelled_ = false;
    }
    // Or a loop of groups on a busy pool would fill its queue with useless tickets.
    const bool is_nested = outer && outer->list_.get() == this;
    if (!is_nested && !oldest_ && std::exchange(has_ticket_, false)) {
      const task_id useless = ticket_id_;
      guard.unlock();
      owner.remove(useless);
    }
    return outcome;
  }

  thread_pool& owner;  // It may be gone, unless a group is listed or is running a task.

 private:
  using lock = std::unique_lock<std::mutex>;

  struct ticket {
    explicit ticket(std::shared_ptr<group_list> to) : place(std::move(to)) {}
    ticket(ticket&&) noexcept = default;
    ~ticket() {
      if (!place) return;
      const std::lock_guard guard(place->mutex_);
      place->has_ticket_ = false;
    }
    void operator()() {
      if (place) std::exchange(place, nullptr)->help();
    }
    std::shared_ptr<group_list> place;
  };

  // A task that this thread is running, and the one inside whose wait it does so.
  struct frame {
    const task_group* group;
    const frame* outer;
  };

  static void refuse_to_wait_for_own(const task_group& group) {
    for (const frame* each = innermost_task; each; each = each->outer) {
      if (each->group != &group) continue;
      throw std::system_error(std::make_error_code(std::errc::resource_deadlock_would_occur),
                              "tidypool: a task would wait for its own group");
    }
  }

  // A ticket is good for one task, so that the rest of the pool's queue gets its turn. Only if the
  // pool would not take another does the worker go on, and never after shutdown_now.
  void help() {
    lock guard(mutex_);
    has_ticket_ = false;
    while (oldest_) {
      run_next_of(*oldest_, guard, true);
      this_task::clear_interrupt();  // It was that task's.
      if (has_ticket_ || (oldest_ && owner.state() >= run_state::stop)) return;
    }
  }

  void send_ticket(lock& guard) {
    if (!oldest_ || std::exchange(has_ticket_, true)) return;
    guard.unlock();
    task_id id = 0;
    try {
      id = owner.try_execute(ticket(shared_from_this())).id;
    } catch (...) {  // NOLINT(bugprone-empty-catch)
      // With no thread or no memory to be had, the waiter does the work.
    }
    guard.lock();
    ticket_id_ = id;
  }

  void run_next_of(task_group& group, lock& guard, bool used_ticket = false) {
    std::list<task> taken;
    taken.splice(taken.end(), group.unstarted_, group.unstarted_.begin());
    if (group.unstarted_.empty()) unlist_group(group);
    ++group.running_;
    if (used_ticket) send_ticket(guard);
    const bool is_wanted = !group.cancelled_;
    guard.unlock();

    const frame running{&group, innermost_task};
    innermost_task = &running;
    if (std::exception_ptr error = is_wanted ? exception_of(taken.front()) : nullptr) {
      const std::lock_guard keeping(mutex_);
      if (!group.error_) std::swap(group.error_, error);
    }
    taken.clear();
    innermost_task = running.outer;

    guard.lock();
    if (--group.running_ == 0 && group.waiters_ > 0) changed_.notify_all();
  }

  static std::exception_ptr exception_of(const task& work) {
    try {
      work();
      return nullptr;
    } catch (const interrupted&) {
      this_task::interrupt();  // It was meant for all that this thread has yet to run, too.
      return std::current_exception();
    } catch (...) {
      return std::current_exception();
    }
  }

  void list_group(task_group& group) {
    group.older_ = std::exchange(newest_, &group);
    group.newer_ = nullptr;
    (group.older_ ? group.older_->newer_ : oldest_) = &group;
  }

  void unlist_group(const task_group& group) {
    (group.older_ ? group.older_->newer_ : oldest_) = group.newer_;
    (group.newer_ ? group.newer_->older_ : newest_) = group.older_;
  }

  static inline constinit thread_local const task_group* waited_for = nullptr;  // The innermost.
  static inline constinit thread_local const frame* innermost_task = nullptr;

  std::mutex mutex_;  // Taken before the pool's lock. No user code runs under it.
  std::condition_variable changed_;
  task_group* oldest_ = nullptr;
  task_group* newest_ = nullptr;
  bool has_ticket_ = false;  // Wrongly false costs a spare ticket. It is never wrongly true.
  task_id ticket_id_ = 0;
};

// Each thread that joins in asks for one more, and takes ever smaller ranges, so that all end
// together whatever an index costs and however many workers are free.
void for_each_range(thread_pool& pool, std::uintmax_t count,
                    const std::function<void(std::uintmax_t begin, std::uintmax_t end)>& body) {
  constexpr std::uintmax_t most_threads = 256;
  struct loop {
    void join_in(std::uintmax_t threads) try {
      std::uintmax_t begin = next.load(std::memory_order_relaxed);
      if (count - begin > 1 && threads < most_threads) {
        group.run([this, threads] { join_in(threads + 1); });
      }
      while (begin < count) {
        const std::uintmax_t end = begin + (count - begin - 1) / most_threads + 1;
        if (!next.compare_exchange_strong(begin, end, std::memory_order_relaxed)) continue;
        body(begin, end);
        begin = next.load(std::memory_order_relaxed);
      }
    } catch (...) {
      next.store(count, std::memory_order_relaxed);
      throw;
    }

    const std::uintmax_t count;
    const std::function<void(std::uintmax_t, std::uintmax_t)>& body;
    std::atomic<std::uintmax_t> next;
    task_group group;
  } all{count, body, 0, task_group(pool)};
  all.group.run([&all] { all.join_in(1); });
  all.group.wait();
}

}  // namespace tidypool::detail

namespace tidypool {

task_group::task_group(thread_pool& pool) : list_(detail::group_list::for_new_group(pool)) {}

task_group::~task_group() {
  if (std::exception_ptr unseen = list_->finish_group(*this).first) {
    detail::layer::report(list_->owner, std::move(unseen));
  }
}

void task_group::run(task work) {
  detail::require_callable(work);
  list_->add(*this, std::move(work));
}

void task_group::wait() {
  const auto [error, was_cancelled] = list_->finish_group(*this);
  if (error) std::rethrow_exception(error);
  if (was_cancelled) throw cancelled();
}

void task_group::cancel() { list_->cancel_group(*this); }

}  // namespace tidypool
