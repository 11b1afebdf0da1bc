#pragma once

// What `explore` is made of, for checks that generate their programs and judge them by promise.

#include <array>
#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <tidypool/check/explore.hpp>

namespace tidypool::scheduler {

/// Which program a schedule runs. Both parts travel in its token.
struct variant {
  std::uint64_t number = 0;
  std::string payload{};  // Any bytes.
};

struct job {
  /// Runs once a schedule, as "thread A". The schedule ends when every thread has ended.
  std::function<void(const variant&)> body;
  /// The first schedule's variant. An exhaustive search keeps to it.
  variant first{};
  /// If not 0, a sample moves on to the next variant number after this many schedules.
  std::uint64_t schedules_per_variant = 0;
  /// What stands before the token in the report's last line, and after it. By default that line
  /// runs this program again, with TIDYPOOL_REPLAY.
  std::string replay_command{};
  std::string replay_arguments{};
  /// If set, the report has a line on the failing schedule's program.
  std::function<std::string(const variant&)> describe{};
  /// If set, the headline says this in place of "schedule 412 of seed 1".
  std::string origin{};
  /// If set, as to "worker", threads with no name are "worker 1", "worker 2" and so on.
  std::string unnamed{};
  /// Gives each schedule a process of its own, which is slow and right by construction.
  bool always_forks = false;
  /// The body is a process's whole life, which ends in `exit`.
  bool is_whole_program = false;
  /// Finding files and lines takes a while, which is wasted on a report that nobody will read.
  bool shows_places = true;
};

struct result {
  check::report report;
  /// An exhaustive search that finished.
  bool exhausted = false;
  /// Of the schedule that `report.token` names: its variant, what it said, and what it attached.
  scheduler::variant variant{};
  std::string message{};
  std::string attachment{};
  /// The failure as a web page.
  std::string page{};
  /// Undecided, since a schedule passed the step limit.
  bool too_long = false;
  /// A replay took the steps that its token was made from.
  bool faithful = false;
  /// Every bit that any schedule passed to `mark`.
  std::uint64_t marks = 0;
  /// How often each counter was passed to `tally`, over the schedules of the search.
  std::array<std::uint64_t, 64> tallies{};
};

result search(const job&, const check::settings&);

/// Runs a check with the settings that the TIDYPOOL_* variables leave, and writes its page.
result under_environment(check::settings, const std::function<result(const check::settings&)>&);

/// In the order of `check::strategy`.
inline constexpr std::array<std::string_view, 5> strategy_names{"mixed", "random", "pct",
                                                                "exhaustive", "conflicts"};

/// Returns whether the word is a shard that exists, such as "2/8".
bool read_shard(std::string_view word, check::shard&);

/// A result that has no schedule to show.
result plain_result(check::verdict, std::string_view message);

/// Whether the text is a well-formed token. `search` is undecided about one that is not.
bool is_token(std::string_view);

// The rest is for the threads of a body. Only `schedule_point`, `wait_until` and `wait_until_quiet`
// let another thread run.

/// The calling thread's number: 0 for the body, then in order of creation.
unsigned thread_number();

/// How many threads this schedule has had, the body's too.
std::size_t threads_started();

/// Heads the calling thread's column in the report.
void name_thread(std::string_view);

/// Whether this run is the one that the report shows. If not, there is no need to format notes.
bool reporting();

/// A line in the calling thread's column.
void note(std::string_view);

/// Brackets a call: "submit(1) ..." and "... -> accepted", with the steps between them indented.
/// A call that no other thread disturbed folds to "submit(1) -> accepted". Calls nest.
void note_call(std::string_view call);
void note_return(std::string_view outcome = {});

void schedule_point();

/// Blocks until `ready` is true, in one step and with no happens-before edge. `ready` runs between
/// any two steps, and must read only what is written under `bookkeeping` of `shared`.
/// A deadlock report says "waits for <what>".
void wait_until(const void* shared, const std::function<bool()>& ready, std::string_view what);

/// Blocks until no other thread can run unless time passes.
void wait_until_quiet();

/// Sets what runs whenever no thread can run: with `false` if time will now pass and end a sleep or
/// a timed wait, with `true` if that is a deadlock. It may call `fail`, and must not block. If it
/// returns from a deadlock, the report says "deadlock". It lasts until it is replaced or the
/// schedule ends, so pass nullptr before what it refers to is destroyed.
void on_quiet(std::function<void(bool deadlock)>);

/// For that callback: how far the clock will jump to reach the earliest deadline.
std::chrono::nanoseconds time_to_pass();

/// Ends the schedule as a failure. `attachment` comes back in the result.
[[noreturn]] void fail(const std::vector<std::string>& broken, std::string_view message,
                       std::string_view attachment = {});

/// Ends the schedule as a pass, from any thread or callback.
[[noreturn]] void end_schedule();

/// Ends the search as undecided.
[[noreturn]] void give_up(std::string_view why);

/// Records, for `result::marks`, that something happened in at least one schedule.
void mark(std::uint64_t bits);

/// Adds one to a counter of `result::tallies`.
void tally(unsigned counter);

/// Sets what runs at every scheduling point, out of the scheduler's control. It may call `fail` and
/// the two functions below. It lasts as `on_quiet`'s callback does.
void after_each_step(std::function<void()>);

/// The number of the thread that holds the mutex.
std::optional<unsigned> holder_of(const void* mutex);

/// The threads that sleep on the condition variable, and have not been notified.
std::vector<unsigned> waiters_on(const void* condition);

/// Whether the thread is in a timed wait.
bool has_deadline(unsigned thread);

/// While true, whether a thread can be made is a choice: `pthread_create` may give EAGAIN.
void let_starts_fail(bool);

/// How many did in this schedule.
unsigned failed_starts();

/// A scope in which the calling thread's starts never fail.
class steady_starts {
 public:
  steady_starts();
  steady_starts(const steady_starts&) = delete;
  steady_starts& operator=(const steady_starts&) = delete;
  ~steady_starts();

 private:
  bool before_;
};

class thread;

/// A scope in which a check updates its own records, such as an event log. It holds no scheduling
/// point and needs no lock. ThreadSanitizer sees no access in it and no ordering from it, so the
/// records neither raise a race nor hide one. The reduction keeps every order of the scopes that
/// name the same `shared`. Scopes nest, and all of the above but the three waits work inside one.
class bookkeeping {
 public:
  explicit bookkeeping(const void* shared);
  bookkeeping(const bookkeeping&) = delete;
  bookkeeping& operator=(const bookkeeping&) = delete;
  ~bookkeeping();

 private:
  thread* suspended_;
};

}  // namespace tidypool::scheduler
