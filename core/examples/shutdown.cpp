// shutdown lets the accepted tasks run. shutdown_now interrupts one and hands back the rest.
#include <iostream>
#include <tidypool/thread_pool.hpp>

namespace {

void stop_a_busy_pool(bool now) {
  std::mutex mutex;
  std::condition_variable_any changed;
  bool may_finish = false;
  int finished = 0;

  tidypool::thread_pool pool({.core_size = 1});
  for (int i = 0; i < 3; ++i) {
    pool.submit([&] {
      std::unique_lock lock(mutex);
      tidypool::this_task::wait(changed, lock, [&] { return may_finish; });
      ++finished;
    });
  }

  std::vector<tidypool::task> handed_back;
  if (now) {
    handed_back = pool.shutdown_now();
  } else {
    pool.shutdown();
    const std::lock_guard lock(mutex);
    may_finish = true;
    changed.notify_all();
  }
  pool.await_termination();
  std::cout << (now ? "shutdown_now: " : "shutdown: ") << finished << " finished, "
            << handed_back.size() << " handed back\n";
}

}  // namespace

int main() {
  stop_a_busy_pool(false);
  stop_a_busy_pool(true);
}
