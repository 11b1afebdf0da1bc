#pragma once

// What /proc says about a process.

#include <sys/types.h>

#include <chrono>
#include <optional>
#include <string>

namespace tidypool::scheduler {

std::chrono::milliseconds cpu_time(pid_t);

/// If all of its threads sleep in the kernel: the call that one of them is in, such as "read".
std::optional<std::string> blocking_call(pid_t);

/// One that runs, or else one that sleeps in a call which is not the scheduler's own.
std::optional<pid_t> busy_thread(pid_t process);

bool under_debugger();

}  // namespace tidypool::scheduler
