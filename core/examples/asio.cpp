// A strand over the pool, which drains when the pool is destroyed.
#include <asio/post.hpp>
#include <asio/strand.hpp>
#include <iostream>
#include <tidypool/asio.hpp>

int main() {
  int balance = 0;
  {
    tidypool::thread_pool pool({.core_size = 4});
    const auto one_at_a_time = asio::make_strand(tidypool::asio_executor(pool));
    for (int i = 0; i < 1000; ++i) asio::post(one_at_a_time, [&] { ++balance; });
  }
  std::cout << "balance: " << balance << '\n';
}
