#pragma once

// What `tidypool run` and the library that it loads into a program tell each other. It lies in a
// file that both map, and both come from one build.

#include <tidypool/check/explore.hpp>

#include "proptests/base/packing.hpp"
#include "proptests/scheduler/preload/pass_rules.hpp"
#include "proptests/scheduler/runtime/shared_memory.hpp"

TIDYPOOL_PACKED(tidypool::check::allowance, retries, early_timeouts, spurious_wake_ups,
                unusual_values);
TIDYPOOL_PACKED(tidypool::check::shard, index, count);
TIDYPOOL_PACKED(tidypool::check::settings, seed, schedules, strategy, replay, ignore, preemptions,
                reduction, jobs, shard, step_limit, patience, shrink, thread_switch, early_timeouts,
                background_threads, keep_going, memory, html, time, allowance, inline_atomics);
TIDYPOOL_PACKED(tidypool::scheduler::pass_rules, will_fail, pass_patterns, fail_patterns,
                skip_patterns, skip_statuses, skip_lines);

namespace tidypool::scheduler {

/// The environment variable that holds the file's descriptor.
inline constexpr const char* request_variable = "TIDYPOOL_RUN_REQUEST";

struct request {
  /// It is needed before the settings can be unpacked.
  std::chrono::milliseconds::rep patience;
  fixed_list<char, 1 << 24> settings;  // And then the `pass_rules`.

  bool answered;
  fixed_list<char, 1 << 28> result;
};

}  // namespace tidypool::scheduler
