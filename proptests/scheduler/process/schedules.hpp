#pragma once

#include <memory>

#include "proptests/scheduler/process/job.hpp"
#include "proptests/scheduler/runtime/run_log.hpp"
#include "proptests/scheduler/runtime/setup.hpp"

namespace tidypool::scheduler {

/// What one worker is to do.
struct errand {
  job work;
  scheduler::setup setup;
  /// It lives in shared memory, and so outlasts each schedule and each process.
  std::shared_ptr<chooser> strategy;
  /// Where the body's standard output and error go. Default: nowhere.
  int output = -1;
};

/// Runs schedules while it can, and ends the process. Any way of dying becomes an entry in the log.
[[noreturn]] void run_as_child(const errand&, run_log&);

/// Runs a program that has joined a schedule, and ends the process as that does.
[[noreturn]] void run_as_follower(const errand&);

/// Runs one schedule in this process, on real threads, and traps at the failure.
void run_for_debugger(errand);

}  // namespace tidypool::scheduler
