// A loop that swallows tidypool::interrupted never sees the flag, and never stops.
// Restoring the flag mends it.
#include <iostream>
#include <tidypool/thread_pool.hpp>

namespace {

using namespace std::chrono_literals;
namespace this_task = tidypool::this_task;

void interrupt_a_loop(bool restores) {
  std::atomic<bool> give_up = false;  // Only so that this example ends.
  tidypool::thread_pool pool({.core_size = 1});
  pool.execute([&] {
    do {
      try {
        this_task::sleep_for(1h);
      } catch (const tidypool::interrupted&) {
        if (restores) this_task::interrupt();
      }
    } while (!this_task::is_interrupted() && !give_up);
  });

  pool.shutdown_now();
  const bool stopped = pool.await_termination(restores ? 1h : 20ms);
  std::cout << (restores ? "restored: " : "swallowed: ") << (stopped ? "stopped" : "still looping")
            << '\n';
  give_up = true;
  pool.shutdown_now();
}

}  // namespace

int main() {
  interrupt_a_loop(false);
  interrupt_a_loop(true);
}
