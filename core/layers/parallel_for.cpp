#include <tidypool/task_group.hpp>

#include "../src/interruption.hpp"

namespace tidypool::detail {
namespace {

// Each thread that joins in asks for one more, and takes ever smaller ranges, so that all end
// together whatever an index costs and however many workers are free.
class parallel_loop {
 public:
  parallel_loop(thread_pool& pool, std::uintmax_t count, const range_body& body)
      : count_(count), body_(body), group_(pool) {}

  void run_loop() {
    group_.run([this] { join_in(1); });
    group_.wait();
    if (!has_stopped_.load(std::memory_order_relaxed)) return;
    this_task::clear_interrupt();
    throw interrupted();
  }

 private:
  void join_in(std::uintmax_t threads) try {
    std::uintmax_t begin = next_.load(std::memory_order_relaxed);
    if (count_ - begin > 1 && threads < most_threads) {
      group_.run([this, threads] { join_in(threads + 1); });
    }
    while (begin < count_) {
      const std::uintmax_t end = begin + (count_ - begin - 1) / most_threads + 1;
      if (!next_.compare_exchange_strong(begin, end, std::memory_order_relaxed)) continue;
      if (!body_(begin, end, brake_)) return stop_loop();
      begin = next_.load(std::memory_order_relaxed);
    }
  } catch (...) {
    stop_loop();
    throw;
  }

  void stop_loop() {
    has_stopped_.store(true, std::memory_order_relaxed);
    next_.store(count_, std::memory_order_relaxed);
  }

  static constexpr std::uintmax_t most_threads = 256;

  const std::uintmax_t count_;
  const range_body& body_;
  std::atomic<bool> has_stopped_ = false;
  // Every thread watches the caller's flag, since the caller may be waiting for the others.
  const loop_brake brake_{&has_stopped_,
                          interruption::current ? &interruption::current->flag : &has_stopped_};
  std::atomic<std::uintmax_t> next_ = 0;
  task_group group_;
};

}  // namespace

void for_each_range(thread_pool& pool, std::uintmax_t count, const range_body& body) {
  parallel_loop(pool, count, body).run_loop();
}

}  // namespace tidypool::detail
