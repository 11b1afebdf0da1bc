// The pool as an executor of standalone asio. Only this header needs asio.
#pragma once

#include <asio/execution.hpp>
#include <asio/execution_context.hpp>
#include <tidypool/thread_pool.hpp>

namespace tidypool {

namespace detail {
void post_handler(thread_pool& pool, task handler) noexcept;
void run_handler(thread_pool& pool, const task& handler);
}  // namespace detail

// For asio::post, make_strand, co_spawn and I/O objects. The pool outlives it and its copies.
class asio_executor {
 public:
  explicit asio_executor(thread_pool& pool) noexcept : pool_(&pool) {}

  // Submits as thread_pool::execute does, with two differences. What that would throw goes to
  // on_error, since asio posts from destructors. And the handler never runs inside this call, as
  // asio requires: if the policy tries to run it, it is refused.
  template <class F>
  void execute(F&& handler) const {
    detail::post_handler(*pool_, [pool = pool_, call = std::forward<F>(handler)]() mutable {
      detail::run_handler(*pool, [&call] {
        auto taken = std::move(call);  // Its destructor may post too, and must do so as the task.
        taken();
      });
    });
  }

  // It holds asio's services, for all pools. It is never destroyed, as a static pool may need it.
  static asio::execution_context& query(asio::execution::context_t /*property*/) {
    static auto* const services = new asio::execution_context;
    return *services;
  }
  static constexpr asio::execution::blocking_t query(asio::execution::blocking_t /*property*/) {
    return asio::execution::blocking_t::never;
  }
  asio_executor require(asio::execution::blocking_t::never_t /*property*/) const noexcept {
    return *this;
  }

  friend bool operator==(const asio_executor&, const asio_executor&) noexcept = default;

 private:
  thread_pool* pool_;
};

}  // namespace tidypool
