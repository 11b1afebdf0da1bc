#include <asio/post.hpp>
#include <asio/strand.hpp>
#include <asio/thread_pool.hpp>

#include "proptests/scheduler/tests/expect.hpp"

namespace tidypool::scheduler {
namespace {

TEST(AsiosPool, OrdersTheTasksOfAStrandAndNoOthers) {
  const auto count_on = [](auto executor_of) {
    return [=] {
      int count = 0;
      asio::thread_pool pool(2);
      const auto executor = executor_of(pool);
      for (int task = 0; task < 3; ++task) asio::post(executor, [&] { ++count; });
      pool.join();
      require(count == 3);
    };
  };
  expect_pass(count_on([](auto& pool) { return asio::make_strand(pool); }));
  expect_failure("data_race", count_on([](auto& pool) { return pool.get_executor(); }));
}

}  // namespace
}  // namespace tidypool::scheduler
