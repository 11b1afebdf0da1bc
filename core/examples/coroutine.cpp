// The awaitables work in any coroutine type. This one starts at once, and frees itself.
#include <iostream>
#include <tidypool/coroutine.hpp>

struct detached {
  struct promise_type {
    detached get_return_object() { return {}; }
    std::suspend_never initial_suspend() { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() { std::terminate(); }
  };
};

detached answer(tidypool::thread_pool& pool) {
  try {
    co_await tidypool::resume_on(pool);
    const int half = co_await pool.submit([] { return 21; });  // The worker is free meanwhile.
    std::cout << 2 * half << '\n';
  } catch (const tidypool::rejected&) {
    std::cout << "the pool is shut down\n";
  }
}

int main() {
  tidypool::thread_pool pool({.core_size = 1, .finish_subtasks = true});
  answer(pool);
  pool.shutdown();
  pool.await_termination();
  answer(pool);
}
