#include <asio/co_spawn.hpp>
#include <asio/post.hpp>
#include <asio/steady_timer.hpp>
#include <asio/strand.hpp>
#include <asio/use_awaitable.hpp>
#include <asio/use_future.hpp>
#include <tidypool/asio.hpp>

#include "gates.hpp"

namespace tidypool::test {
namespace {

static_assert(asio::execution::is_executor_v<asio_executor>);
static_assert(std::is_convertible_v<asio_executor, asio::any_io_executor>);

asio::awaitable<int> sleep_then_answer() {
  asio::steady_timer pause(co_await asio::this_coro::executor, 1ms);
  co_await pause.async_wait(asio::use_awaitable);
  co_return 42;
}

TEST(Asio, SpawnsACoroutineThatUsesAnIoObject) {
  thread_pool pool;
  const auto strand = asio::make_strand(asio_executor(pool));
  EXPECT_EQ(asio::co_spawn(strand, sleep_then_answer(), asio::use_future).get(), 42);
}

TEST(Asio, AnIoObjectMayOutliveItsPool) {
  std::optional<thread_pool> pool(std::in_place);
  asio::steady_timer pause(asio_executor(*pool), 1h);
  std::promise<void> unrun;
  std::future<void> released = unrun.get_future();
  pause.async_wait([unrun = std::move(unrun)](asio::error_code) mutable { unrun.set_value(); });
  pool.reset();
  pause.cancel();
  EXPECT_THROW(released.get(), std::future_error);
}

TEST(Asio, ExecutorsOfOnePoolAreEqual) {
  thread_pool one;
  thread_pool other;
  EXPECT_TRUE(asio_executor(one) == asio_executor(one));
  EXPECT_TRUE(asio_executor(one) != asio_executor(other));
}

TEST(Asio, ARefusedCoroutineIsFreedAndOnErrorMayPost) {
  int errors = 0;
  thread_pool pool({.on_error = [&](const std::exception_ptr&) {
    ++errors;
    asio::post(asio_executor(pool), nothing);
  }});
  pool.shutdown();
  auto answer = asio::co_spawn(asio_executor(pool), sleep_then_answer(), asio::use_future);
  EXPECT_THROW(answer.get(), std::future_error);
  EXPECT_GE(errors, 1);
}

TEST(Asio, AChainOfHandlersOnAFullPoolTakesNoStack) {
  int links = 0;
  std::function<void()> link;
  {
    thread_pool pool({.core_size = 1, .queue_capacity = 0});
    link = [&] {
      if (++links < 100'000) asio::post(asio_executor(pool), link);
    };
    link();
  }
  EXPECT_EQ(links, 100'000);
}

}  // namespace
}  // namespace tidypool::test
