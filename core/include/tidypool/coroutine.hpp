// Awaitables, for any coroutine type. Whatever becomes of the pool, a coroutine that they suspend
// is resumed exactly once. It must not be destroyed until then.
#pragma once

#include <coroutine>
#include <tidypool/detail/layer.hpp>

namespace tidypool {

namespace detail {

// A suspended coroutine, which notify() resumes on the calling thread.
struct suspension : future_state::listener {
  void notify() final;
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
  class ticket;

  thread_pool& pool_;
  fate fate_ = fate::ran;
};

template <class R>
class future_awaiter : suspension {
 public:
  explicit future_awaiter(const future<R>& result) : shared_(layer::state_of(result)) {}
  bool await_ready() const noexcept { return false; }
  bool await_suspend(std::coroutine_handle<> suspended) {
    coroutine = suspended;
    return shared_.listen(*this);
  }
  R await_resume() {
    shared_.throw_if_failed();
    return shared_.take_value();
  }

 private:
  future_state_of<R>& shared_;
};

}  // namespace detail

// co_await resume_on(pool) submits the rest of the coroutine, as by execute. If the pool refuses
// it, it throws tidypool::rejected or what execute threw. If the pool drops it later, it throws
// tidypool::cancelled, on the thread that drops it.
inline detail::pool_awaiter resume_on(thread_pool& pool) { return detail::pool_awaiter(pool); }

// As get(), but no thread waits. Unless the task has ended already, the coroutine goes on as the
// rest of that task, or on the thread that cancels it.
template <class R>
detail::future_awaiter<R> operator co_await(const future<R>& result) {
  return detail::future_awaiter<R>(result);
}

}  // namespace tidypool
