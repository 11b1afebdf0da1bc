#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include <tidypool/check/report.hpp>

namespace tidypool::check {

enum class strategy { mixed, random, pct, exhaustive, conflicts };

/// Whether an exhaustive search skips schedules that differ only in the order of independent steps.
/// `automatic` does so only if the search turns out too large to finish without.
enum class reduction { automatic, always, never };

/// How the turn passes from thread to thread. Both give the same schedules. `fibers` needs x86-64
/// and falls back to `baton` elsewhere.
enum class thread_switch { fibers, baton };

/// In instrumented code, whether a load may read any store that C++ allows, or only the newest.
enum class memory_model { cpp, sequential };

/// Part `index` of a search that is split `count` ways, counted from 1. Part 0 is part `count`.
struct shard {
  unsigned index = 1;
  unsigned count = 1;
};

/// As `settings::preemptions`: there is no bound.
inline constexpr unsigned unbounded = ~0U;

/// What each thread may do in an exhaustive search with no bound on preemptions, which these keep
/// finite.
struct allowance {
  /// After this many looks in vain, or yields in one place, it waits until what it looks at has
  /// changed or no other thread can run. With 0, even its first try of a held mutex waits.
  unsigned retries = 3;
  /// Its first timed waits may end at any moment, and later ones only when no thread can run.
  unsigned early_timeouts = 2;
  unsigned spurious_wake_ups = 1;
  /// Old values, weak exchanges that fail for no reason, and the like.
  unsigned unusual_values = 2;
};

struct settings {
  /// The same seed gives the same run.
  std::uint64_t seed = 1;
  /// The budget. Shards divide a sample's budget between them.
  std::uint64_t schedules = 10'000;
  check::strategy strategy = check::strategy::mixed;
  /// A token from a report: run that one schedule.
  std::string replay{};
  /// Promises that this executor does not make.
  std::vector<std::string> ignore{};

  /// The bound of an exhaustive search. An early timeout or a spurious wake-up counts as one too.
  /// It may be `unbounded`.
  unsigned preemptions = 2;
  check::reduction reduction = check::reduction::automatic;
  /// Processes that search at once; 0 means one a core. A sample finds the same with any number.
  unsigned jobs = 1;
  check::shard shard{};
  /// A longer schedule is a livelock if others are short, or else undecided. The second half is
  /// scheduled fairly.
  std::uint64_t step_limit = 1'000'000;
  /// How long a thread may block or compute out of the scheduler's sight.
  std::chrono::milliseconds patience{4000};
  bool shrink = true;
  check::thread_switch thread_switch = check::thread_switch::fibers;

  /// If false, time passes only when no thread can go on without it, so a generous timeout never
  /// fires. A thread that only spins, yields or rereads the clock counts as unable to go on.
  bool early_timeouts = true;
  /// If true, a schedule ends when the body returns, whatever other threads are doing.
  bool background_threads = false;
  /// Spend the whole budget, and report each distinct failure with its token.
  bool keep_going = false;
  memory_model memory = memory_model::cpp;
  /// A file in which to draw the failure, as a web page.
  std::string html{};
  /// A budget of real time, or zero for none. A sample ends when either budget does.
  std::chrono::milliseconds time{};
  check::allowance allowance{};
  /// On x86-64, whether locked instructions and spins are scheduling points in code that is not
  /// instrumented. The code is patched in memory for the length of the search.
  bool inline_atomics = true;
};

/// Runs `body` again and again, each time under another interleaving of the threads that it starts.
/// Each run starts from the process as it is at this call, and the caller sees none of its writes.
/// The TIDYPOOL_* variables of the environment override the settings.
/// Throws std::invalid_argument for a shard that does not exist.
report explore(std::function<void()> body, settings = {});

namespace detail {
struct call_site {
  const char* file;
  int line;
};
}  // namespace detail

/// An assertion, for any thread of `body`. Outside `explore`, a false one throws std::logic_error.
void require(bool condition, std::string_view what = {},
             detail::call_site = {__builtin_FILE(), __builtin_LINE()});

/// A number below `count`, which the search picks as it does the next thread. Outside `explore` it
/// is 0. Throws std::invalid_argument if `count` is 0.
std::size_t choose(std::size_t count);

}  // namespace tidypool::check
