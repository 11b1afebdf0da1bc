// Event loops as their libraries ship them, each used well and with a lost wake-up.

#include <poll.h>
#include <sys/eventfd.h>
#include <uv.h>

#include <asio/io_context.hpp>
#include <asio/posix/stream_descriptor.hpp>
#include <asio/post.hpp>
#include <asio/steady_timer.hpp>
#include <tidypool/poll.hpp>
#include <tidypool/thread_pool.hpp>

#include "proptests/scheduler/tests/expect.hpp"

namespace tidypool::scheduler {
namespace {

/// A flag that is raised for a loop, which must then be rung. The fault is to ring first.
class request {
 public:
  explicit request(bool sound) : sound_(sound) {}

  void raise(const program& ring) {
    if (!sound_) ring();
    holding(mutex_, [&] { raised_ = true; });
    if (sound_) ring();
  }

  bool is_raised() {
    return holding(mutex_, [&] { return raised_; });
  }

 private:
  bool sound_;
  std::mutex mutex_;
  bool raised_ = false;
};

void expect_only_the_fault_to_hang(void (*body)(bool sound), const check::settings& settings = {}) {
  expect_pass([&] { body(true); }, settings);
  expect_failure("deadlock", [&] { body(false); }, settings);
}

TEST(EventLoop, OnAnEventfd) {
  expect_only_the_fault_to_hang([](bool sound) {
    request stop(sound);
    pollfd bell{eventfd(0, 0), POLLIN, 0};
    const std::jthread other([&] { stop.raise([&] { eventfd_write(bell.fd, 1); }); });
    for (eventfd_t rings = 0; !stop.is_raised(); eventfd_read(bell.fd, &rings)) poll(&bell, 1, -1);
  });
}

TEST(EventLoop, OfAsioOnEpoll) {
  expect_only_the_fault_to_hang([](bool sound) {
    request stop(sound);
    asio::io_context loop;
    asio::posix::stream_descriptor silent(loop, eventfd(0, 0));
    silent.async_wait(silent.wait_read, [](std::error_code) {});
    const auto look = [&] {
      if (stop.is_raised()) silent.cancel();
    };
    const std::jthread other([&] { stop.raise([&] { asio::post(loop, look); }); });
    loop.run();
  });
}

TEST(EventLoop, OfAsioKeepsItsTimersInOrder) {
  expect_pass([] {
    asio::io_context loop;
    std::string order;
    asio::steady_timer late(loop, 1h), early(loop, 1s);
    late.async_wait([&](std::error_code) { order += "late"; });
    early.async_wait([&](std::error_code) { order += "early, "; });
    loop.run();
    require(order == "early, late");
  });
}

TEST(EventLoop, OfLibuvWithItsWorkQueue) {
  const auto body = [](bool sound) {
    struct service {
      request stop;
      uv_async_t bell{};
      bool worked = false;
    } state{request(sound)};
    uv_loop_t loop;
    uv_loop_init(&loop);
    uv_work_t work{};
    work.data = state.bell.data = &state;
    uv_async_init(&loop, &state.bell, [](uv_async_t* bell) {
      if (static_cast<service*>(bell->data)->stop.is_raised())
        uv_unref(reinterpret_cast<uv_handle_t*>(bell));
    });
    const auto raise = [](uv_work_t* done) {
      auto& same = *static_cast<service*>(done->data);
      same.stop.raise([&] { uv_async_send(&same.bell); });
    };
    uv_queue_work(&loop, &work, raise,
                  [](uv_work_t* done, int) { static_cast<service*>(done->data)->worked = true; });
    uv_run(&loop, UV_RUN_DEFAULT);
    require(state.worked);
  };
  expect_only_the_fault_to_hang(body, {.background_threads = true});
}

TEST(EventLoop, OfATaskIsInterruptedByShutdownNow) {
  expect_pass([] {
    thread_pool pool({.core_size = 1});
    pollfd silent{eventfd(0, 0), POLLIN, 0};
    const future<void> done =
        pool.submit([&] { this_task::poll({&silent, 1}, std::chrono::hours::max()); });
    pool.shutdown_now();
  });
}

}  // namespace
}  // namespace tidypool::scheduler
