// What the five layers stand on. Nothing in namespace detail is public.
//
// A layer keeps its own work, and the pool gets tickets, which a worker exchanges for that work.
// An errand is work for which the pool issues the ticket itself, as soon as it has room and a
// thread. Until then the errand waits in the pool's line (src/line.cpp). A layer reaches its pool
// only by a pool_link, so either may outlive the other.
#pragma once

#include <tidypool/detail/chain.hpp>
#include <tidypool/thread_pool.hpp>

namespace tidypool::detail {

// What a ticket stands for. Each ticket makes one of these two calls, with no lock held.
class kept_work {
 public:
  virtual task redeem() noexcept = 0;   // What this thread is to run now. It may be empty.
  virtual void dropped() noexcept = 0;  // It was discarded, removed, or handed back and not run.

 protected:
  ~kept_work() = default;
};

class ticket {
 public:
  explicit ticket(std::shared_ptr<kept_work> work) noexcept : work_(std::move(work)) {}
  ticket(ticket&&) noexcept = default;
  ~ticket() {
    if (work_) work_->dropped();
  }

  task redeem() noexcept { return work_ ? revoke()->redeem() : task(); }
  std::shared_ptr<kept_work> revoke() noexcept { return std::move(work_); }

  void operator()() {  // For whoever is not a worker.
    if (const task work = redeem()) work();
  }

 private:
  std::shared_ptr<kept_work> work_;
};

// It may be sent again once its ticket has been redeemed, dropped or recalled.
class errand : public kept_work, public std::enable_shared_from_this<errand> {
 protected:
  ~errand() = default;

 private:
  friend class pool;

  // The pool's lock guards these.
  std::shared_ptr<errand> in_line_;  // Itself, while it is there.
  neighbours<errand> place_;
  task_id queued_as_ = 0;  // Of its latest ticket, if that was queued.
};

struct terms {
  bool is_owed = false;    // It belongs to work that was accepted in time, so shutdown() spares it.
  bool may_block = false;  // Under `block`, a sender from outside waits until it has left the line.
};

struct delivery {
  bool is_accepted = false;    // If not, the pool is shut down, and makes no call on the errand.
  bool needs_retry = false;    // The line is stalled, and the pool has no thread to try again.
  std::exception_ptr delay{};  // Why a worker could not be started.
};

class pool_link {
 public:
  explicit pool_link(const thread_pool& to) noexcept : pool_(to.pool_), identity_(to.pool_.get()) {}
  explicit pool_link(const future_state& of) noexcept;

  // These two may call the thread factory, so the caller holds no lock.
  delivery send(errand& sent, terms asked = {}) const noexcept;
  bool retry() const noexcept;  // Whether it needs another.
  // Takes it out of the line, or revokes its queued ticket. False if it is in neither place.
  bool recall(errand& sent) const noexcept;
  bool was_queued(const errand& sent) const noexcept;

  // As thread_pool's. A pool that is gone rejects everything.
  receipt execute(task work) const;
  bool remove(task_id id) const;

  void begin_to_close() const;  // The first step of the destructor, for a wrapper's own.

  // Makes it a future of this pool before any ticket has been redeemed for its task.
  void adopt(future_state& kept) const noexcept { kept.kept_for(pool_); }
  // Stopped by the call that shuts the pool down, in either way.
  std::stop_token shutdown_token() const;
  // Calls on_error, or prints once the pool's destructor has returned.
  void report(std::exception_ptr error, error_source source) const noexcept;
  // Calls `make` with the settings that the pool's own threads are born with.
  void start_thread(const std::function<void()>& make) const;

  bool leads_to(const thread_pool& asked) const noexcept { return identity_ == asked.pool_.get(); }
  bool operator==(const pool_link& other) const noexcept { return identity_ == other.identity_; }

 private:
  std::shared_ptr<pool> reach() const noexcept;

  std::weak_ptr<pool> pool_;
  const pool* identity_;  // The weak pointer keeps its address from being used again.
};

struct layer {
  template <class R>
  static future<R> future_of(std::shared_ptr<future_state_of<R>> shared) {
    return future<R>(std::move(shared));
  }
  // Another future of the same task, which keeps the result as the first does.
  template <class R>
  static future<R> share(const future<R>& first) {
    first.shared().add_future();
    return future<R>(first.shared_);
  }
  template <class R>
  static future_state_of<R>& state_of(const future<R>& result) {
    return result.shared();
  }
};

// A call that a layer keeps for a while before a worker gets it. Entry::withdraw destroys it if it
// is still kept, and says whether it was. Entry::released hears that its callable is destroyed.
template <class Entry, class R, class... Parts>
class kept_call final : public packaged_call<R, Parts...>, public Entry {
 public:
  using packaged_call<R, Parts...>::packaged_call;
  bool cancel() override { return Entry::withdraw() || future_state::cancel(); }

 private:
  void destroy_callable() noexcept override {
    packaged_call<R, Parts...>::destroy_callable();
    Entry::released();
  }
};

template <class F>
void require_callable(const F& callable) {
  if (is_empty(callable)) throw std::invalid_argument("tidypool: the task is empty");
}

template <class F>
using result_of = std::invoke_result_t<std::decay_t<F>>;

// Makes a kept call, and gives it to keep(Entry&, call_with_future).
template <class Entry, class F>
future<result_of<F>> make_kept(F&& callable, const auto& keep) {
  require_callable(callable);
  auto shared = std::make_shared<kept_call<Entry, result_of<F>, std::decay_t<F>>>(
      std::in_place, std::forward<F>(callable));
  Entry& entry = *shared;
  future<result_of<F>> result = layer::future_of<result_of<F>>(shared);
  keep(entry, call_with_future(std::move(shared)));
  return result;
}

}  // namespace tidypool::detail
