// No interrupt ends a plain blocking call, so it holds up termination. this_task::poll is the way
// to wait for a file descriptor.
#include <unistd.h>

#include <array>
#include <iostream>
#include <tidypool/poll.hpp>
#include <tidypool/thread_pool.hpp>

int main() {
  using namespace std::chrono_literals;
  std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0) return 1;

  tidypool::thread_pool pool({.core_size = 2});
  auto reading = pool.submit([&] {
    char byte = 0;
    return read(ends[0], &byte, 1);
  });
  auto polling = pool.submit([&] {
    std::array<pollfd, 1> watched{{{ends[0], POLLIN, 0}}};
    return tidypool::this_task::poll(watched, 1h);
  });

  pool.shutdown_now();
  std::cout << "poll returned " << polling.get() << '\n';
  if (!pool.await_termination(20ms)) std::cout << "read holds up termination\n";
  close(ends[1]);
  std::cout << "read returned " << reading.get() << " once the pipe was closed\n";
}
