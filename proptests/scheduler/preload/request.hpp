#pragma once

// What `tidypool run` and the library that it loads into a program tell each other. It lies in a
// file that both map, and both come from one build.

#include <tidypool/check/explore.hpp>

#include "proptests/scheduler/runtime/shared_memory.hpp"

namespace tidypool::scheduler {

/// The environment variable that holds the file's descriptor.
inline constexpr const char* request_variable = "TIDYPOOL_RUN_REQUEST";

struct request {
  using text = fixed_list<char, 1 << 24>;

  std::uint64_t seed, schedules, step_limit;
  std::chrono::milliseconds::rep patience;
  check::strategy strategy;
  check::memory_model memory;
  unsigned preemptions, jobs, shard_index, shard_count;
  bool early_timeouts, keep_going, ignores_races;
  text replay, replay_command, replay_arguments;

  bool answered;
  check::verdict verdict;
  bool exhausted, too_long, faithful;
  std::uint64_t schedules_run;
  text broken;  // One name a line.
  text token, report, page;
};

}  // namespace tidypool::scheduler
