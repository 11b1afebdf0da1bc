#include <iostream>
#include <tidypool/thread_pool.hpp>

int main() {
  tidypool::thread_pool pool({.core_size = 4});
  auto answer = pool.submit([](int half) { return 2 * half; }, 21);
  std::cout << answer.get() << '\n';
  pool.execute([] { std::cout << "accepted, so it runs\n"; });
}  // The destructor runs what is queued, and joins every thread.
