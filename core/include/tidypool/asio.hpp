// The pool as an executor of standalone asio. Only this header needs asio.
#pragma once

#include <asio/execution.hpp>
#include <asio/execution_context.hpp>
#include <tidypool/detail/layer.hpp>

namespace tidypool {

namespace detail {
void post_handler(const pool_link& to, task handler) noexcept;
}  // namespace detail

// For asio::post, make_strand, co_spawn and I/O objects. It and they may outlive the pool.
class asio_executor {
 public:
  explicit asio_executor(thread_pool& pool) noexcept : pool_(pool) {}
  // To move it copies it, so one that was moved from still works.
  asio_executor(const asio_executor&) noexcept = default;
  asio_executor& operator=(const asio_executor&) noexcept = default;

  // The handler runs on a worker, as soon as the pool has room and a thread. A pool that is shut
  // down refuses it, and that goes to on_error, since asio posts from destructors.
  template <class F>
  void execute(F&& handler) const {
    detail::post_handler(pool_, std::forward<F>(handler));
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
  detail::pool_link pool_;
};

}  // namespace tidypool
