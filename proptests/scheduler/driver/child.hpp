#pragma once

// Schedules run in child processes, since one that deadlocks or crashes cannot be unwound.

#include <sys/types.h>

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>

#include "proptests/scheduler/engine/ledger.hpp"
#include "proptests/scheduler/search.hpp"

namespace tidypool::scheduler {

/// What one process is to do.
struct errand {
  const job& work;
  const check::settings& settings;
  std::function<std::unique_ptr<chooser>(ledger&)> strategy;
  bool reporting = false;
  /// Discards what the body prints.
  bool muted = false;
};

/// Runs the schedules and ends the process. Any way of dying becomes an entry in the ledger.
[[noreturn]] void run_as_child(const errand&, ledger&);

/// Runs the schedules in this process, on real threads, and traps at the failure.
void run_for_debugger(const errand&);

class child {
 public:
  explicit child(const errand&);
  child(const child&) = delete;
  child& operator=(const child&) = delete;
  ~child();

  /// Waits a moment, or less if one of them ends, and returns whether any still runs. A child that
  /// is stuck out of the scheduler's sight is ended as undecided.
  static bool any_runs_on(std::span<const std::unique_ptr<child>>);

  bool ended() const { return pid_ == 0; }
  const ledger& record() const { return *ledger_; }

 private:
  void look_in(bool hung_up);
  void watch_for_stall();
  void put_down();

  shared_memory<ledger> ledger_ = make_shared_memory<ledger>();
  std::chrono::milliseconds patience_;
  pid_t pid_ = 0;
  int lifeline_ = -1;  // A pipe that closes as the child ends.

  // Since the last step that was seen.
  std::uint64_t heartbeat_ = 0;
  std::chrono::milliseconds blocked_for_{};
  std::chrono::milliseconds cpu_at_heartbeat_{};
};

}  // namespace tidypool::scheduler
