// Each happens-before edge of docs/pool.md, alone: one plain word, and nothing else to order it.
#include <gtest/gtest.h>

#include <cstdlib>
#include <optional>
#include <tidypool/thread_pool.hpp>

#include "tsan/unordered_flag.hpp"

namespace tidypool::stress {
namespace {

using namespace std::chrono_literals;

constexpr int repeats = 20;  // A waiter may find the task over, spin for it, or sleep.

// The submitter writes, and the task reads.
void write_for_task(const std::function<void(thread_pool&, task)>& submit, bool too_late = false) {
  for (int n = 0; n < repeats; ++n) {
    std::uint64_t word = 0;
    unordered_flag written, read;
    thread_pool pool({.core_size = 1});
    if (n % 2 == 1) pool.submit([] {}).wait();  // Otherwise making the thread is the edge.
    if (!too_late) word = 7;
    submit(pool, [&] {
      written.wait();
      EXPECT_EQ(word, 7);
      read.raise();
    });
    if (too_late) word = 7;
    written.raise();
    read.wait();
  }
}

struct scene {
  std::optional<thread_pool> pool{std::in_place, options{.core_size = 1}};
  future<void> result;
  unordered_flag submitted, written;
};

// The task writes, and the submitter reads.
void read_after(const std::function<void(scene&)>& wait) {
  for (int n = 0; n < repeats; ++n) {
    std::uint64_t word = 0;
    scene s;
    s.result = s.pool->submit([&] {
      s.submitted.wait();  // Or the submit's last look at the pool could be the edge.
      word = 7;
      s.written.raise();
    });
    s.submitted.raise();
    if (n % 2 == 1) s.written.wait();
    wait(s);
    EXPECT_EQ(word, 7);
    s.pool.reset();
  }
}

TEST(Edge, ExecuteComesBeforeTheTask) {
  write_for_task([](thread_pool& pool, task work) { pool.execute(std::move(work)); });
}

TEST(Edge, TryExecuteComesBeforeTheTask) {
  write_for_task([](thread_pool& pool, task work) { pool.try_execute(std::move(work)); });
}

TEST(Edge, SubmitComesBeforeTheTask) {
  write_for_task([](thread_pool& pool, task work) { pool.submit(std::move(work)); });
}

TEST(Edge, TheTaskComesBeforeGet) {
  read_after([](scene& s) { s.result.get(); });
}

TEST(Edge, TheTaskComesBeforeWait) {
  read_after([](scene& s) { s.result.wait(); });
}

TEST(Edge, TheTaskComesBeforeAPollThatFindsItReady) {
  read_after([](scene& s) {
    while (s.result.wait_for(0s) != std::future_status::ready) std::this_thread::yield();
  });
}

TEST(Edge, TheTaskComesBeforeWaitIdle) {
  read_after([](scene& s) { s.pool->wait_idle(); });
}

TEST(Edge, TheTaskComesBeforeAwaitTermination) {
  read_after([](scene& s) {
    s.pool->shutdown();
    s.pool->await_termination();
  });
}

TEST(Edge, TheTaskComesBeforeTheDestructorReturns) {
  read_after([](scene& s) { s.pool.reset(); });
}

#ifdef TIDYPOOL_SANITIZER_thread

// The controls: without the pool's edge, the same scenes have to race.
void expect_race(const std::function<void()>& play) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_DEATH((play(), std::exit(0)), "ThreadSanitizer: data race");
}

TEST(NoEdge, AWriteAfterTheSubmitRacesWithTheTask) {
  expect_race([] {
    write_for_task([](thread_pool& pool, task work) { pool.execute(std::move(work)); }, true);
  });
}

TEST(NoEdge, AReadWithNoWaitRacesWithTheTask) {
  expect_race([] { read_after([](scene& s) { s.written.wait(); }); });
}

#endif

}  // namespace
}  // namespace tidypool::stress
