// A timeout that is called off, and a series that ends itself.
#include <iostream>
#include <tidypool/timer.hpp>

int main() {
  using namespace std::chrono_literals;
  tidypool::thread_pool pool({.on_error = [](const std::exception_ptr&) { /* Log it. */ }});
  tidypool::timer timer(pool);

  auto overdue = timer.after(1h, [] { std::cout << "no reply\n"; });
  if (overdue.cancel()) std::cout << "the reply came in time\n";

  auto probes = timer.every(10ms, [tries = 0]() mutable {
    if (++tries == 3) throw std::runtime_error("the server is up");
  });
  try {
    probes.get();
  } catch (const std::runtime_error& reason) {
    std::cout << "the series ended: " << reason.what() << '\n';
  }
}
