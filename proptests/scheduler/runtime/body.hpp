#pragma once

// What the threads of a schedule may call. Only the two scheduling points, `wait_until` and
// `wait_until_quiet` let another thread run.

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "proptests/base/kinds.hpp"

namespace tidypool::scheduler {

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
/// The same, but an exhaustive search does not count a switch here as a preemption.
void free_schedule_point();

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
[[noreturn]] void give_up(reports::reason, std::string_view what);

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

/// Whether the thread has ended, or is in a wait that only another thread can end.
bool is_blocked(unsigned thread);

/// For `after_each_step`: the lock, atomic or the like that the running thread is about to use, if
/// any.
const void* object_of_next_step();

/// Whether the thread has read a clock since it last slept, and so may be waiting for a time.
bool watches_the_clock(unsigned thread);

/// All that the calling thread has done happens before whatever follows an acquire of the edge.
void release_edge(const void* edge);
void acquire_edge(const void* edge);

/// The calling thread's vector clock. What a thread did while its own entry was `t` happens before
/// the next step of any thread whose entry for it is `t` or more.
std::uint32_t vector_time_of(unsigned thread);

/// Whether some load of this schedule has missed a store that had already been made.
bool has_read_an_old_value();

/// Whether plain accesses are watched, and a race between them would fail the schedule.
bool finds_data_races();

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
  /// Whether an atomic load may miss a store that another thread made before an earlier scope.
  enum class old_values { ruled_out, possible };

  explicit bookkeeping(const void* shared, old_values = old_values::ruled_out);
  bookkeeping(const bookkeeping&) = delete;
  bookkeeping& operator=(const bookkeeping&) = delete;
  ~bookkeeping();

 private:
  thread* suspended_;
};

}  // namespace tidypool::scheduler
