#pragma once

// Schedules run in child processes, since one that deadlocks or crashes cannot be unwound.

#include <sys/types.h>

#include <chrono>
#include <cstdint>
#include <memory>
#include <span>

#include "proptests/scheduler/process/memory_file.hpp"
#include "proptests/scheduler/process/schedules.hpp"
#include "proptests/scheduler/runtime/kernel/family_record.hpp"

namespace tidypool::scheduler {

/// Does an errand, in one child process after another.
class worker {
 public:
  explicit worker(errand);
  worker(const worker&) = delete;
  worker& operator=(const worker&) = delete;
  ~worker();

  /// Waits a moment, or less if a process ends, and returns whether any worker still runs. One that
  /// is stuck out of the scheduler's sight is ended as undecided. `at_most`, unless zero, shortens
  /// the moment.
  static bool any_runs_on(std::span<const std::unique_ptr<worker>>,
                          std::chrono::milliseconds at_most = {});

  bool ended() const { return pid_ == 0; }
  const run_log& log() const { return *log_; }
  /// Goes on with the schedule after the one that ended it.
  void resume();
  setup& next_setup() { return task_.setup; }

 private:
  void start();
  void look_in(bool hung_up);
  void watch_for_stall();
  void look_for_a_spin();
  void await_last_stack();
  void put_down();
  void judge_the_end(int status);

  errand task_;
  shared_memory<run_log> log_ = make_shared_memory<run_log>();
  memory_file family_file_;
  shared_memory<family_record> family_ = family_file_.mapped_as<family_record>();
  pid_t pid_ = 0;
  int lifeline_ = -1;  // A pipe that closes as the child ends.

  // Since the last step that was seen.
  std::uint64_t heartbeat_ = 0;
  std::chrono::milliseconds blocked_for_{};
  std::chrono::milliseconds cpu_at_heartbeat_{};
  std::chrono::milliseconds cpu_at_last_look_{};  // For a spin. It counts from the heartbeat.
  std::chrono::steady_clock::time_point next_look_;
};

}  // namespace tidypool::scheduler
