// The part of asio_executor that needs no asio.
#include <tidypool/detail/layer.hpp>

#include "../src/attempt.hpp"

namespace tidypool::detail {
namespace {

// A strand posts its own next turn. If a full pool dropped that, the strand would never run again,
// and if it blocked, a worker would be waiting for the workers. So what a handler posts to a full
// pool is postponed until that handler has ended.
struct running_handler {
  thread_pool& pool;
  std::vector<task> postponed{};
};

constinit thread_local running_handler* innermost_handler = nullptr;
constinit thread_local bool is_posting = false;

void report_failure_of(thread_pool& pool, const std::function<void()>& action) noexcept {
  static constinit thread_local bool is_reporting = false;  // on_error may post, and be refused.
  std::exception_ptr failure = attempt(std::cref(action));
  if (!failure || std::exchange(is_reporting, true)) return;
  layer::report(pool, std::move(failure));
  is_reporting = false;
}

// False if the pool is merely full, and then the handler is left where it is.
bool offer_handler(thread_pool& pool, task& handler) {
  if (pool.try_execute(std::move(handler)).outcome == admission::accepted) return true;
  if (layer::admits_caller(pool)) return false;
  throw rejected("tidypool: the pool is shut down");
}

}  // namespace

void post_handler(thread_pool& pool, task handler) noexcept {
  const bool was_posting = std::exchange(is_posting, true);
  report_failure_of(pool, [&] {
    if (!innermost_handler || &innermost_handler->pool != &pool) {
      pool.execute(std::move(handler));
    } else if (!offer_handler(pool, handler)) {
      innermost_handler->postponed.push_back(std::move(handler));
    }
  });
  is_posting = was_posting;
}

void run_handler(thread_pool& pool, const task& handler) {
  if (is_posting)
    throw rejected("tidypool: the pool is full, and asio forbids running in the caller");
  // A postponed handler adds to the list that it came from, so that the stack stays flat.
  if (innermost_handler && &innermost_handler->pool == &pool) return handler();

  running_handler self{pool};
  running_handler* const outer = std::exchange(innermost_handler, &self);
  const std::exception_ptr failure = attempt(std::cref(handler));
  while (!self.postponed.empty()) {
    for (task& each : std::exchange(self.postponed, {})) {
      report_failure_of(pool, [&] {
        if (!offer_handler(pool, each)) each();
      });
    }
  }
  innermost_handler = outer;
  if (failure) std::rethrow_exception(failure);
}

}  // namespace tidypool::detail
