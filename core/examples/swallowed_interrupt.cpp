// An interrupt is a request. This task swallows it, and so runs both rounds of its loop.
#include <iostream>
#include <tidypool/thread_pool.hpp>

int main() {
  using namespace std::chrono_literals;
  tidypool::thread_pool pool({.core_size = 1});
  pool.execute([] {
    for (const std::chrono::milliseconds nap : {3'600'000ms, 1ms}) {
      try {
        tidypool::this_task::sleep_for(nap);
        std::cout << "slept\n";
      } catch (const tidypool::interrupted&) {
        std::cout << "interrupted, and going on\n";  // Throwing cleared the flag.
      }
    }
  });
  pool.shutdown_now();
  pool.await_termination();
}
