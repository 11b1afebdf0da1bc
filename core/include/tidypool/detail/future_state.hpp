// What a future and its task share. Nothing in namespace detail is public.
#pragma once

#include <atomic>
#include <exception>
#include <future>
#include <mutex>
#include <optional>
#include <tidypool/task.hpp>
#include <tidypool/timeout.hpp>
#include <tuple>

namespace tidypool::detail {

class interruption;

// Where an exception comes from, which the default on_error says.
enum class error_source { task, unread_future, group, series };

class future_state {
 public:
  // Told once, with no lock held, when the future is ready.
  struct listener {
    virtual void notify(const future_state& ready, bool is_cancelled) = 0;
    listener* next = nullptr;

   protected:
    ~listener() = default;
  };

  virtual ~future_state() = default;

  // For a layer, before any other thread knows of this.
  void kept_for(const std::weak_ptr<pool>& host) noexcept { pool_ = host; }

  // The task's side, in order. In all but run and drop_task, the pool holds a half of its lock.
  void submitted(std::weak_ptr<pool> to, task_id id) noexcept;
  bool hold() noexcept;    // False if it was cancelled, or has run.
  void unhold() noexcept;  // The worker that held it failed to start.
  std::exception_ptr run() noexcept;
  void drop_task() noexcept;  // Destroys the callable. Cancels, if it never ran.
  void publish() noexcept;

  // The future's side.
  bool wait(timeout limit);
  void throw_if_failed();
  void mark_as_read() noexcept;           // Or else its exception goes to on_error.
  bool listen(listener& added) noexcept;  // False if it is ready already.
  virtual bool cancel();
  bool interrupt();
  task_id id() const;
  std::pair<std::shared_ptr<pool>, task_id> whereabouts() const;
  void add_future() noexcept;
  void drop_future() noexcept;

 private:
  enum class phase : char { pending, held, cancelled };
  struct waiter;

  virtual void call() = 0;
  virtual void destroy_callable() noexcept = 0;
  virtual void destroy_value() noexcept = 0;
  bool settle(bool is_task_gone) noexcept;
  void drop_side() noexcept;

  // A waiter spins on ready_, so what a worker writes before that is kept at the other end.
  interruption* ran_under_ = nullptr;  // The task's side alone.
  std::atomic<int> sides_ = 2;  // The last to go destroys the result, never under the pool's lock.
  bool task_dropped_ = false;   // The task's side alone.

  phase phase_ = phase::pending;
  bool settled_ = false;      // It is ready, or will be as soon as its worker has the lock.
  mutable std::mutex mutex_;  // Guards this group. Taken after the pool's lock, never before.
  std::weak_ptr<pool> pool_;
  task_id id_ = 0;  // 0 while a layer keeps the task.
  waiter* waiters_ = nullptr;
  listener* listeners_ = nullptr;

  std::exception_ptr error_;  // The task's side until ready_, then the future's.
  std::atomic<bool> ready_ = false;
  std::atomic<bool> was_read_ = false;
};

template <class R>
class future_state_of : public future_state {
 public:
  R take_value() {
    if constexpr (std::is_reference_v<R>) {
      return static_cast<R>(**value_);
    } else if constexpr (!std::is_void_v<R>) {
      if (std::exchange(taken_, true)) {
        throw std::future_error(std::future_errc::future_already_retrieved);
      }
      return std::move(*value_);
    }
  }

 protected:
  template <class Call>
  void keep_result_of(Call call) {
    if constexpr (std::is_void_v<R>) {
      call();
    } else if constexpr (std::is_reference_v<R>) {
      R result = call();
      value_ = std::addressof(result);
    } else {
      value_.emplace(call());
    }
  }

 private:
  void destroy_value() noexcept final { value_.reset(); }

  using non_object = std::conditional_t<std::is_void_v<R>, char, std::add_pointer_t<R>>;
  std::optional<std::conditional_t<std::is_object_v<R>, std::remove_cv_t<R>, non_object>> value_;
  bool taken_ = false;
};

// The callable, its arguments and its result, in one allocation.
template <class R, class... Parts>
class packaged_call : public future_state_of<R> {
 public:
  template <class... Given>
  explicit packaged_call(std::in_place_t, Given&&... given)
      : parts_(std::in_place, std::forward<Given>(given)...) {}

 protected:
  void destroy_callable() noexcept override { parts_.reset(); }

 private:
  void call() override {
    const auto invoke = [](Parts&... parts) -> R { return std::invoke(std::move(parts)...); };
    this->keep_result_of([&]() -> R { return std::apply(invoke, *parts_); });
  }

  std::optional<std::tuple<Parts...>> parts_;
};

// The callable inside a task that has a future. One that is default-made or moved from is empty.
class call_with_future {
 public:
  call_with_future() noexcept = default;
  explicit call_with_future(std::shared_ptr<future_state> shared) noexcept
      : shared_(std::move(shared)) {}
  call_with_future(call_with_future&&) noexcept = default;
  call_with_future& operator=(call_with_future other) noexcept {
    shared_.swap(other.shared_);
    return *this;
  }
  ~call_with_future() {
    if (shared_) shared_->drop_task();
  }

  explicit operator bool() const noexcept { return shared_ != nullptr; }
  void operator()() const;  // For whoever is not a worker: runs it and completes the future.
  const std::shared_ptr<future_state>& shared() const noexcept { return shared_; }

 private:
  std::shared_ptr<future_state> shared_;
};

}  // namespace tidypool::detail
