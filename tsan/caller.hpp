// One thread of a storm: its seeded calls, and the tasks that it submits.
#pragma once

#include <random>
#include <tidypool/thread_pool.hpp>

#include "tsan/ledger.hpp"

namespace tidypool::stress {

class dice {
 public:
  explicit dice(std::uint64_t seed) : engine_(seed) {}
  std::size_t operator()(std::size_t sides) { return engine_() % sides; }

 private:
  std::mt19937_64 engine_;
};

// What tasks and thread factories throw on purpose.
struct planned_failure {};

class caller {
 public:
  caller(thread_pool& pool, std::uint64_t seed, int calls, bool may_shut_down);

  void run();

  // Drops a task that the pool gave to this thread's caller.
  static void give_up(task unwanted);

  // To be read only when the pool is idle and every caller has returned.
  const std::vector<ticket>& tickets() const { return tickets_; }
  const std::vector<task_id>& given_up() const { return given_up_; }

 private:
  void submit(ticket& mine, ticket& child);
  void use_future();
  void wait();
  void resize();
  void remove();
  void shut_down();
  void settle(std::vector<task> handed_back);
  std::chrono::microseconds moment() { return std::chrono::microseconds(roll_(40)); }

  thread_pool& pool_;
  dice roll_;
  const bool may_shut_down_;
  std::vector<ticket> tickets_;  // Two for each call: its task's, and that of the task's child.
  std::vector<task_id> given_up_;
  ticket* latest_ = nullptr;
  ticket* promised_ = nullptr;  // The task of `future_`.
  future<void> future_;
};

}  // namespace tidypool::stress
