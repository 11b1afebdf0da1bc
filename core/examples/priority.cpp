// While the only worker is busy, urgent tasks overtake the rest.
#include <iostream>
#include <tidypool/priority.hpp>

int main() {
  std::promise<void> all_submitted;
  tidypool::thread_pool pool({.core_size = 1});
  pool.execute([busy = all_submitted.get_future()] { busy.wait(); });

  tidypool::prioritized by_urgency(pool);
  by_urgency.submit(-1, [] { std::cout << "reindex\n"; });
  by_urgency.submit(0, [] { std::cout << "search\n"; });
  by_urgency.submit(9, [] { std::cout << "checkout\n"; });
  all_submitted.set_value();
}
