#pragma once

// Runs concurrent programs on the shipped pool, under the scheduler or on real threads.
// pool_run.cpp directs and judges a run, and pool_steps.cpp takes its steps.

#include <atomic>
#include <condition_variable>

#include "proptests/pools/executor/recorder.hpp"
#include "proptests/pools/program/generate.hpp"
#include "proptests/pools/shipped/pool_executor.hpp"

namespace tidypool::harness {

/// A broken promise goes to `environment::fail`.
class pool_run final : host {
 public:
  /// A `lasting` pool is for several storms. Its log is cleared after each, so that it can be held
  /// only to the promises that need no past.
  pool_run(const config&, environment&, std::vector<std::string> ignored = {},
           bool lasting = false);
  ~pool_run() { pool_.stop(); }

  /// Runs any program, and destroys the pool. The calling thread takes no step: it checks the pool
  /// whenever all is quiet, and then lets something go on.
  history::judgement direct(const program&);
  /// Runs a `storm_program`. If it is not the `last`, it must leave the pool running.
  history::record storm(const program&, bool last);

  recorder& log() { return log_; }
  thread_pool& pool() { return pool_.pool(); }

 private:
  enum class outcome { none, returned, threw };

  struct task_notes {
    // Only inside `exclusively`.
    bool claimed = false, on_worker = false, seen_complete = false;
    harness::handle handle = harness::handle::receipt;
    outcome ended = outcome::none;
    std::weak_ptr<int> capture{};
    // The notes order nothing for ThreadSanitizer, so this hands a future to other threads.
    std::atomic<bool> submitted = false;
    // Plain memory that the pool alone has to order: a task on a worker copies one to the other.
    int question = 0, answer = 0;
  };

  struct waits {
    std::array<int, pool_gates> at_gate{};
    int timed = 0;
    bool operator==(const waits&) const = default;
  };

  // pool_run.cpp
  options hooks();
  std::thread make_worker(work body);
  void begin(const program&);
  std::vector<std::thread> start_threads(const std::shared_ptr<void>& owner);
  bool is_at_rest(bool pool_is_alive);
  void outwait_keep_alive();
  void destroy_pool();
  history::judgement conclude();
  void require(bool condition, std::string_view what, std::string_view broken = "assertion");
  int count_in(int& counter, int change = 0);

  // pool_steps.cpp
  work body_of(const step& submit) override;
  void dropped(task id) override;
  void terminated(count workers) override;
  void act(int actor);
  void run_task(task);
  result take(const step&);
  result take_own(const step&);
  result await_future(const step&);
  void open(count gate);
  void check_answer(task);
  void check_future(task);
  void check_statistics();
  template <class Wait>
  auto counted_in(int& counter, Wait wait);

  const config config_;
  environment& where_;
  const bool lasting_;
  const std::thread::id director_ = std::this_thread::get_id();
  const program* program_ = nullptr;
  std::vector<task_notes> tasks_;

  // Only inside `exclusively`.
  waits waiting_;
  int acting_threads_ = 0, starts_ = 0, worker_threads_ = 0, unfinished_hooks_ = 0;
  int errors_reported_ = 0, completed_ = 0;

  // Where tasks wait for each other. A gate that has been opened stays open.
  std::mutex gate_mutex_;
  std::condition_variable_any gate_opened_;
  std::array<bool, pool_gates> is_open_{};

  pool_executor pool_;
  recorder log_;
};

}  // namespace tidypool::harness
