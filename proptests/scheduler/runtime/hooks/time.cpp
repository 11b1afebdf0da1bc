// Clocks, sleeps and yields.

#include <sched.h>
#include <sys/time.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "proptests/scheduler/runtime/engine.hpp"
#include "proptests/scheduler/runtime/kernel/cancellation.hpp"
#include "proptests/scheduler/runtime/kernel/models.hpp"
#include "proptests/scheduler/runtime/real.hpp"

namespace tidypool::scheduler {
namespace {

constexpr action sleeps{
    .code = op::sleep, .does = "wakes", .waits = "sleeps", .hides_accesses = true};
constexpr action yields{.code = op::yield, .does = "yields", .polls = true, .hides_accesses = true};

struct for_time final : waiting {
  bool is_interruptible() const override { return true; }
};
constexpr for_time time_has_come;

/// In the order of `epochs`.
constexpr clockid_t distinct_clocks[] = {CLOCK_REALTIME, CLOCK_MONOTONIC, CLOCK_MONOTONIC_RAW,
                                         CLOCK_BOOTTIME, CLOCK_TAI,       CLOCK_PROCESS_CPUTIME_ID};

std::time_t epoch(clockid_t clock) {
  if (clock == CLOCK_REALTIME_COARSE || clock == CLOCK_REALTIME_ALARM) clock = CLOCK_REALTIME;
  if (clock == CLOCK_MONOTONIC_COARSE) clock = CLOCK_MONOTONIC;
  if (clock == CLOCK_BOOTTIME_ALARM) clock = CLOCK_BOOTTIME;
  const auto* const known = std::ranges::find(distinct_clocks, clock);
  if (known == std::end(distinct_clocks)) return 0;
  return engine::active->settings().epochs[known - distinct_clocks];
}

instant later_by(instant start, std::time_t seconds, long nanoseconds) {
  if (seconds < 0) return start;
  if (seconds >= (horizon - start) / second) return never;
  return start + seconds * second + nanoseconds;
}

/// A negative id holds a thread's or a process's id, and says which in its third bit.
instant reading_of(const entry& in, clockid_t clock) {
  if (clock == CLOCK_THREAD_CPUTIME_ID) return in.self().clock.cpu_time;
  for (const thread* someone : in->live()) {
    if (clock < 0 && (clock & 4) != 0 && someone->seat->id == ~(clock >> 3))
      return someone->clock.cpu_time;
  }
  return clock < 0 || clock == CLOCK_PROCESS_CPUTIME_ID ? in->clock.cpu_time() : in->clock.now();
}

timespec read_clock(const entry& in, clockid_t clock) {
  in->clock.pass_for_a_read();
  return as_timespec(epoch(clock) * second + reading_of(in, clock));
}

/// Returns an error number. If that is EINTR, `left` gets the rest of the time.
int sleep_until(const entry& in, instant deadline, timespec* left = nullptr) {
  const intent step{.what = &sleeps, .waits = &time_has_come, .deadline = deadline};
  if (wait_in_call(in, step, false) != wait_end::interrupted) return 0;
  if (left != nullptr) *left = as_timespec(std::max<instant>(deadline - in->clock.now(), 0));
  return EINTR;
}

/// As nanosleep.
int sleep_for(const entry& in, timespec length, timespec* left = nullptr) {
  const int error = sleep_until(in, deadline_after(&length), left);
  return error == 0 ? 0 : (errno = error, -1);
}

/// As clock_nanosleep, which has checked the time.
int sleep_on(const entry& in, clockid_t clock, int flags, const timespec* time, timespec* left) {
  constexpr timespec long_ago{};
  const auto real = TIDYPOOL_REAL(clock_nanosleep);
  const int error = is_valid(clock, time) ? 0 : real(clock, TIMER_ABSTIME, &long_ago, nullptr);
  if (error != 0) return error;
  if ((flags & TIMER_ABSTIME) == 0) return sleep_until(in, deadline_after(time), left);
  return sleep_until(in, deadline_at(clock, time));
}

int tell_time(const entry& in, clockid_t clock, timespec* time) {
  if (!is_valid(clock, nullptr) && clock_getres(clock, nullptr) != 0) return -1;
  *time = read_clock(in, clock);
  sanitizer::show_write(time, sizeof *time);
  return 0;
}

int tell_time_of_day(const entry& in, timeval* time) {
  const timespec now = read_clock(in, CLOCK_REALTIME);
  if (time != nullptr) *time = {.tv_sec = now.tv_sec, .tv_usec = now.tv_nsec / microsecond};
  if (time != nullptr) sanitizer::show_write(time, sizeof *time);
  return 0;
}

std::time_t tell_seconds(const entry& in, std::time_t* copy) {
  const std::time_t now = read_clock(in, CLOCK_REALTIME).tv_sec;
  if (copy != nullptr) *copy = now, sanitizer::show_write(copy, sizeof *copy);
  return now;
}

int give_way(const entry& in) {
  in->reach({.what = &yields});
  in.self().accesses.recent_loads.note_yield();
  return 0;
}

}  // namespace

long models::clock_gettime(const entry& in, const system_call& call) {
  return tell_time(in, call.get<clockid_t>(0), call.get<timespec*>(1));
}

long models::gettimeofday(const entry& in, const system_call& call) {
  return tell_time_of_day(in, call.get<timeval*>(0));
}

long models::time(const entry& in, const system_call& call) {
  return tell_seconds(in, call.get<std::time_t*>(0));
}

long models::nanosleep(const entry& in, const system_call& call) {
  const auto* const length = call.get<const timespec*>(0);
  if (length == nullptr || !is_length(length)) return call.make();
  return sleep_for(in, *length, call.get<timespec*>(1));
}

long models::clock_nanosleep(const entry& in, const system_call& call) {
  const auto* const time = call.get<const timespec*>(2);
  if (time == nullptr || !is_length(time)) return call.make();
  const int error =
      sleep_on(in, call.get<clockid_t>(0), call.get<int>(1), time, call.get<timespec*>(3));
  return error == 0 ? 0 : failure(error);
}

long models::sched_yield(const entry& in, const system_call&) { return give_way(in); }

epochs present_epochs() {
  epochs present{};
  std::ranges::transform(distinct_clocks, present.begin(), [](clockid_t clock) {
    timespec now{};
    clock_gettime(clock, &now);
    return static_cast<std::uint32_t>(now.tv_sec + 1);
  });
  return present;
}

bool is_valid(const timespec* time) {
  return time == nullptr || (time->tv_nsec >= 0 && time->tv_nsec < second);
}

bool is_valid(clockid_t clock, const timespec* time) {
  return (clock == CLOCK_REALTIME || clock == CLOCK_MONOTONIC) && is_valid(time);
}

instant deadline_at(clockid_t clock, const timespec* time) {
  if (time == nullptr) return never;
  engine::active->log().read_clock = true;
  return time->tv_sec < 0 ? 0 : later_by(0, time->tv_sec - epoch(clock), time->tv_nsec);
}

instant deadline_after(const timespec* length) {
  if (length == nullptr) return never;
  return later_by(engine::active->clock.now(), length->tv_sec, length->tv_nsec);
}

timespec as_timespec(instant time) { return {.tv_sec = time / second, .tv_nsec = time % second}; }

timeval as_timeval(instant time) { return {time / second, time % second / microsecond}; }

TIDYPOOL_HOOK int clock_gettime(clockid_t clock, timespec* time) noexcept {
  const entry in;
  return in ? tell_time(in, clock, time) : TIDYPOOL_REAL(clock_gettime)(clock, time);
}

TIDYPOOL_WEAK_HOOK int timespec_get(timespec* time, int base) noexcept {
  if (base != TIME_UTC) return TIDYPOOL_REAL(timespec_get)(time, base);
  clock_gettime(CLOCK_REALTIME, time);
  return base;
}

TIDYPOOL_WEAK_HOOK std::clock_t clock() noexcept {
  timespec used{};
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
  return used.tv_sec * CLOCKS_PER_SEC + used.tv_nsec / (second / CLOCKS_PER_SEC);
}

TIDYPOOL_HOOK int gettimeofday(timeval* time, void* zone) noexcept {
  const entry in;
  return in ? tell_time_of_day(in, time) : TIDYPOOL_REAL(gettimeofday)(time, zone);
}

TIDYPOOL_HOOK std::time_t time(std::time_t* copy) noexcept {
  const entry in;
  return in ? tell_seconds(in, copy) : TIDYPOOL_REAL(time)(copy);
}

TIDYPOOL_HOOK int nanosleep(const timespec* length, timespec* left) {
  const entry in;
  if (!in || length == nullptr || !is_length(length)) return TIDYPOOL_REAL(nanosleep)(length, left);
  return sleep_for(in, *length, left);
}

TIDYPOOL_HOOK int clock_nanosleep(clockid_t clock, int flags, const timespec* time,
                                  timespec* left) {
  const entry in;
  const auto real = TIDYPOOL_REAL(clock_nanosleep);
  if (!in || time == nullptr || !is_length(time)) return real(clock, flags, time, left);
  return sleep_on(in, clock, flags, time, left);
}

TIDYPOOL_HOOK int usleep(useconds_t length) {
  const entry in;
  return in ? sleep_for(in, as_timespec(length * microsecond)) : TIDYPOOL_REAL(usleep)(length);
}

TIDYPOOL_HOOK unsigned sleep(unsigned seconds) {
  const entry in;
  if (!in) return TIDYPOOL_REAL(sleep)(seconds);
  timespec left{};
  sleep_for(in, as_timespec(seconds * second), &left);
  return left.tv_sec;
}

TIDYPOOL_HOOK int sched_yield() noexcept {
  const entry in;
  return in ? give_way(in) : TIDYPOOL_REAL(sched_yield)();
}

}  // namespace tidypool::scheduler
