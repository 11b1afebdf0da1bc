// The checker must find a race on plain memory.
#include <thread>
#include <tidypool/check.hpp>

int main() {
  const tidypool::check::report found = tidypool::check::explore([] {
    static volatile int written = 0;
    std::thread other([] { written = 1; });
    tidypool::check::require(written <= 1);
    other.join();
    tidypool::check::require(written != 0);
  });
  return found.broken.size() == 1 && found.broken.front() == "data_race" ? 0 : 1;
}
