// A pool for a server: it grows under load, and slows its producers rather than queue without end.
#include <iostream>
#include <tidypool/thread_pool.hpp>

int main() {
  using namespace std::chrono_literals;
  tidypool::thread_pool pool({.core_size = 2,
                              .max_size = 8,
                              .keep_alive = 30s,
                              .queue_capacity = 100,
                              .on_reject = tidypool::reject_policy::block,
                              .name = "request"});
  for (int request = 0; request < 1000; ++request) pool.execute([] { /* Serve it. */ });

  const std::vector<tidypool::task> unserved = pool.shutdown_within(5min);
  std::cout << pool.stats().completed << " served, " << unserved.size() << " not\n";
}
