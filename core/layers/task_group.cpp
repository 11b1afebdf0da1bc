#include <system_error>
#include <tidypool/detail/layer.hpp>
#include <tidypool/task_group.hpp>

namespace tidypool::detail {

// How a group's tasks have ended, since it was last as new.
struct group_outcome {
  std::exception_ptr error{};
  bool was_cancelled = false;
};

// Lives on the stack of a thread that waits. Once it is told, that thread leaves the group alone.
struct group_waiter {
  // If it is inlined, g++ warns that the list is left dangling. It is `renew` that empties it.
  [[gnu::noinline]] explicit group_waiter(group_waiter*& list) : next(std::exchange(list, this)) {}

  group_waiter* next;
  std::optional<group_outcome> told;
};

// Lists the groups that have unstarted tasks, oldest first. The pool gets none of those tasks, but
// one ticket at a time, which sends a worker here. So what the pool refuses or drops loses nothing.
//
// The groups that nest in one thread's wait share a list. Most of their tasks then cost the pool
// nothing, and a worker that comes takes the outermost, which is likely to be the largest. The
// groups inside that task begin a list of their own, so each thread mostly locks its own mutex.
class group_list final : public errand {
 public:
  explicit group_list(const thread_pool& served) : pool(served) {}

  static std::shared_ptr<group_list> for_new_group(const thread_pool& served) {
    if (waited_for && waited_for->list_->pool.leads_to(served)) return waited_for->list_;
    return std::make_shared<group_list>(served);
  }

  void add(task_group& group, task&& work) {
    lock guard(mutex_);
    if (spare_nodes_.empty()) spare_nodes_.emplace_back();
    spare_nodes_.front() = std::move(work);
    if (group.unstarted_.empty()) groups_.append(group);
    group.unstarted_.splice(group.unstarted_.end(), spare_nodes_, spare_nodes_.begin());
    group.renewed_by_.store(nullptr, std::memory_order_relaxed);
    if (group.waiters_) changed_.notify_all();
    unlock_and_send_ticket(guard, {});
  }

  void cancel_group(task_group& group) {
    const std::lock_guard guard(mutex_);
    group.cancelled_ = true;
    group.renewed_by_.store(nullptr, std::memory_order_relaxed);
  }

  group_outcome finish_group(task_group& group) {
    std::shared_ptr<errand> alive;  // Another waiter may be the first to return, and free this.
    lock guard(mutex_);
    if (group.running_ > 0) refuse_to_wait_for_own(group);
    const task_group* const outer = std::exchange(waited_for, &group);
    group_waiter self(group.waiters_);
    while (!self.told) {
      if (!group.unstarted_.empty()) {
        run_next_of(group, guard);
      } else if (group.running_ > 0) {
        if (!alive) alive = shared_from_this();
        changed_.wait(guard);
      } else {
        renew(group);
      }
    }
    waited_for = outer;
    const bool is_nested = outer && outer->list_.get() == this;
    if (!is_nested) recall_useless_ticket();
    return std::move(*self.told);
  }

  // It spares the destructor a lock, after the usual wait.
  static bool was_renewed_here(const task_group& group) {
    return group.renewed_by_.load(std::memory_order_relaxed) == &this_thread;
  }

  const pool_link pool;

 private:
  using lock = std::unique_lock<std::mutex>;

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

  // It ends every wait at once, so that what the first to return adds is no concern of the others.
  // They were woken when the last task ended.
  static void renew(task_group& group) {
    const group_outcome outcome{std::exchange(group.error_, nullptr),
                                std::exchange(group.cancelled_, false)};
    for (group_waiter* each = std::exchange(group.waiters_, nullptr); each; each = each->next) {
      each->told = outcome;
    }
    group.renewed_by_.store(&this_thread, std::memory_order_relaxed);
  }

  task redeem() noexcept override {
    return [self = std::static_pointer_cast<group_list>(shared_from_this())] { self->help(); };
  }

  void dropped() noexcept override {
    lock guard(mutex_);
    has_ticket_ = false;
    unlock_and_send_ticket(guard, {.is_owed = true});
  }

  // A ticket is good for one task, so that the rest of the pool's queue gets its turn.
  void help() {
    lock guard(mutex_);
    has_ticket_ = false;
    if (groups_.empty()) return;
    run_next_of(*groups_.oldest(), guard, true);
    unlock_and_send_ticket(guard, {.is_owed = true});  // For what was added after a shutdown.
  }

  // From the unlock on, a task that was just added may end, and its group be destroyed.
  void unlock_and_send_ticket(lock& guard, terms asked) {
    if (groups_.empty() || std::exchange(has_ticket_, true)) return guard.unlock();
    const std::shared_ptr<errand> alive = shared_from_this();
    guard.unlock();
    // A start that fails is no error here, since the waiter needs no worker.
    const bool is_sent = pool.send(*this, asked).is_accepted;
    const std::lock_guard again(mutex_);
    if (!is_sent) has_ticket_ = false;
    recall_useless_ticket();
  }

  // Or a loop of groups on a busy pool would fill its queue.
  void recall_useless_ticket() {
    if (has_ticket_ && groups_.empty() && pool.recall(*this)) has_ticket_ = false;
  }

  void run_next_of(task_group& group, lock& guard, bool used_ticket = false) {
    std::list<task> taken;
    taken.splice(taken.end(), group.unstarted_, group.unstarted_.begin());
    if (group.unstarted_.empty()) groups_.erase(group);
    ++group.running_;
    const bool is_wanted = !group.cancelled_;
    used_ticket ? unlock_and_send_ticket(guard, {.is_owed = true}) : guard.unlock();

    const frame running{&group, innermost_task};
    innermost_task = &running;
    if (std::exception_ptr error = is_wanted ? exception_of(taken.front()) : nullptr) {
      keep_or_report(group, std::move(error));
    }
    taken.front() = task();
    innermost_task = running.outer;

    guard.lock();
    if (spare_nodes_.size() < most_spare_nodes) spare_nodes_.splice(spare_nodes_.begin(), taken);
    if (--group.running_ == 0 && group.waiters_) changed_.notify_all();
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

  void keep_or_report(task_group& group, std::exception_ptr error) {
    lock guard(mutex_);
    if (!group.error_) return std::swap(group.error_, error);
    guard.unlock();
    pool.report(std::move(error), error_source::group);
  }

  static constexpr std::size_t most_spare_nodes = 64;
  static inline constinit thread_local char this_thread = 0;  // Its address tells threads apart.
  static inline constinit thread_local const task_group* waited_for = nullptr;  // The innermost.
  static inline constinit thread_local const frame* innermost_task = nullptr;

  std::mutex mutex_;  // Taken before the pool's lock. A task is moved under it, and no more.
  std::condition_variable changed_;
  chain<task_group, &task_group::place_> groups_;
  std::list<task> spare_nodes_;
  bool has_ticket_ = false;  // The errand is sent, or being sent, and has not come back.
};

}  // namespace tidypool::detail

namespace tidypool {

task_group::task_group(thread_pool& pool) : list_(detail::group_list::for_new_group(pool)) {}

task_group::~task_group() {
  if (detail::group_list::was_renewed_here(*this)) return;
  if (std::exception_ptr unseen = list_->finish_group(*this).error) {
    list_->pool.report(std::move(unseen), detail::error_source::task);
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
