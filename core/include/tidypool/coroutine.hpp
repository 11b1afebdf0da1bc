// Awaitables, for any coroutine type. Whatever becomes of the pool, a coroutine that they suspend
// is resumed exactly once. It must not be destroyed until then.
#pragma once

#include <coroutine>
#include <tidypool/detail/layer.hpp>

namespace tidypool {

namespace detail {

// A suspended coroutine.
struct suspension : future_state::listener {
  void notify(const future_state& ready, bool is_cancelled) final;
  void resume_here();
  void resume_in(const pool_link& pool);  // Or here, if the pool takes no more tasks.

  std::coroutine_handle<> coroutine;
};

class [[nodiscard]] pool_awaiter : suspension {
 public:
  explicit pool_awaiter(thread_pool& pool) : pool_(pool) {}
  bool await_ready() const noexcept { return false; }
  bool await_suspend(std::coroutine_handle<> suspended);
  void await_resume() const;

 private:
  enum class fate { ran, refused, dropped };
  class hop;

  pool_link pool_;
  fate fate_ = fate::ran;
};

template <class R>
class future_awaiter : suspension {
 public:
  explicit future_awaiter(const future<R>& result) : result_(layer::share(result)) {}
  bool await_ready() const noexcept { return false; }
  bool await_suspend(std::coroutine_handle<> suspended) {
    coroutine = suspended;
    return layer::state_of(result_).listen(*this);
  }
  R await_resume() {
    future_state_of<R>& shared = layer::state_of(result_);
    shared.throw_if_failed();
    return shared.take_value();
  }

 private:
  future<R> result_;  // Its own, since whoever cancels the other may go on to destroy it.
};

}  // namespace detail

// co_await resume_on(pool) submits the rest of the coroutine, as by execute. If the pool refuses
// it, it throws tidypool::rejected or what execute threw. If the pool drops it later, it throws
// tidypool::cancelled: on a worker, or on the thread that drops it if the pool is shut down.
inline detail::pool_awaiter resume_on(thread_pool& pool) { return detail::pool_awaiter(pool); }

// As get(), but no thread waits. Unless the task has ended already, the coroutine goes on as the
// rest of that task. After a cancel it goes on in the task's pool, or on the thread that cancels if
// that pool is shut down.
template <class R>
detail::future_awaiter<R> operator co_await(const future<R>& result) {
  return detail::future_awaiter<R>(result);
}

}  // namespace tidypool
