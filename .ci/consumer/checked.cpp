// The checker must find a race between atomics, and pass the pool.
#include <iostream>
#include <thread>
#include <tidypool/check.hpp>
#include <tidypool/thread_pool.hpp>

int main() {
  namespace check = tidypool::check;
  const check::report racy = check::explore([] {
    std::atomic<int> count = 0;
    const auto add = [&] { count = count + 1; };
    std::thread other(add);
    add();
    other.join();
    check::require(count == 2, "both additions count");
  });

  struct subject {
    explicit subject(std::size_t workers) : pool({.core_size = workers}) {}
    bool submit(std::function<void()> work) {
      return pool.try_execute(std::move(work)).outcome == tidypool::admission::accepted;
    }
    void shutdown() { pool.shutdown(); }
    tidypool::thread_pool pool;
  };
  const check::report sound = check::executor<subject>({.schedules = 500});

  std::cout << racy << sound;
  return racy.verdict == check::verdict::fail && sound.passed() ? 0 : 1;
}
