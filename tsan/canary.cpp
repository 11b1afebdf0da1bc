// A data race on purpose. If this program exits with 0, ThreadSanitizer is not watching.
#include <tidypool/thread_pool.hpp>

#include "tsan/unordered_flag.hpp"

int main() {
  std::uint64_t word = 0;
  tidypool::stress::unordered_flag submitted, written;
  tidypool::thread_pool pool({.core_size = 1});
  pool.execute([&] {
    submitted.wait();
    ++word;
    written.raise();
  });
  submitted.raise();
  written.wait();
  ++word;
  pool.wait_idle();
}
