// Clocks, sleeps and yields.

#include "proptests/scheduler/hooks/time.hpp"

#include <sched.h>
#include <sys/time.h>
#include <unistd.h>

#include <algorithm>

#include "proptests/scheduler/engine/engine.hpp"
#include "proptests/scheduler/engine/real.hpp"

namespace tidypool::scheduler {
namespace {

constexpr instant microsecond = 1'000;
constexpr instant second = 1'000'000'000;
constexpr std::time_t horizon_seconds = 4'000'000'000;

constexpr action sleeps{.does = "wakes", .waits = "sleeps", .hides_accesses = true};
constexpr action yields{.does = "yields", .polls = true, .hides_accesses = true};
constexpr action rereads_clock{.does = "reads the clock", .polls = true, .hides_accesses = true};

/// What a clock shows as a schedule begins. It is fixed, so that a replay reads the same times.
std::time_t epoch(clockid_t clock) {
  const bool calendar = clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE;
  return calendar ? 1'800'000'000 : 100'000;
}

instant later_by(instant start, std::time_t seconds, long nanoseconds) {
  if (seconds < 0) return start;
  if (seconds >= horizon_seconds - start / second) return never;
  return start + seconds * second + nanoseconds;
}

/// Each read moves time on, and by more the more a thread reads, so that a timed spin soon ends:
/// one of 50 microseconds after two reads, one of a second after sixteen.
timespec read_clock(const entry& in, clockid_t clock) {
  thread& self = in.self();
  const unsigned in_a_row = self.clock_reads_in_a_row++;
  if (in_a_row > 0) in->reach({.what = &rereads_clock});
  const unsigned doublings = self.clock_reads++ / 8 + (in_a_row > 0 ? in_a_row + 4 : 0);
  in->advance_to(in->now() + (microsecond << std::min(doublings, 22U)));
  const instant now = in->now();
  return {.tv_sec = epoch(clock) + now / second, .tv_nsec = now % second};
}

int sleep_until(const entry& in, instant deadline) {
  in->reach({.what = &sleeps, .ready = not_by_itself, .deadline = deadline});
  return 0;
}

int sleep_for(const entry& in, timespec length) { return sleep_until(in, deadline_after(&length)); }

}  // namespace

instant deadline_at(clockid_t clock, const timespec* time) {
  if (time == nullptr) return never;
  return time->tv_sec < 0 ? 0 : later_by(0, time->tv_sec - epoch(clock), time->tv_nsec);
}

instant deadline_after(const timespec* length) {
  if (length == nullptr) return never;
  return later_by(engine::active->now(), length->tv_sec, length->tv_nsec);
}

TIDYPOOL_HOOK int clock_gettime(clockid_t clock, timespec* time) noexcept {
  const entry in;
  if (!in) return TIDYPOOL_REAL(clock_gettime)(clock, time);
  *time = read_clock(in, clock);
  return 0;
}

TIDYPOOL_HOOK int gettimeofday(timeval* time, void* zone) noexcept {
  const entry in;
  if (!in) return TIDYPOOL_REAL(gettimeofday)(time, zone);
  const timespec now = read_clock(in, CLOCK_REALTIME);
  *time = {.tv_sec = now.tv_sec, .tv_usec = now.tv_nsec / microsecond};
  return 0;
}

TIDYPOOL_HOOK std::time_t time(std::time_t* copy) noexcept {
  const entry in;
  if (!in) return TIDYPOOL_REAL(time)(copy);
  const std::time_t now = read_clock(in, CLOCK_REALTIME).tv_sec;
  if (copy != nullptr) *copy = now;
  return now;
}

TIDYPOOL_HOOK int nanosleep(const timespec* length, timespec* left) {
  const entry in;
  return in ? sleep_for(in, *length) : TIDYPOOL_REAL(nanosleep)(length, left);
}

TIDYPOOL_HOOK int clock_nanosleep(clockid_t clock, int flags, const timespec* time,
                                  timespec* left) {
  const entry in;
  if (!in) return TIDYPOOL_REAL(clock_nanosleep)(clock, flags, time, left);
  return flags == TIMER_ABSTIME ? sleep_until(in, deadline_at(clock, time)) : sleep_for(in, *time);
}

TIDYPOOL_HOOK int usleep(useconds_t length) {
  const entry in;
  if (!in) return TIDYPOOL_REAL(usleep)(length);
  return sleep_for(in, {.tv_sec = 0, .tv_nsec = length * microsecond});
}

TIDYPOOL_HOOK unsigned sleep(unsigned seconds) {
  const entry in;
  if (!in) return TIDYPOOL_REAL(sleep)(seconds);
  return sleep_for(in, {.tv_sec = seconds, .tv_nsec = 0});
}

TIDYPOOL_HOOK int sched_yield() noexcept {
  const entry in;
  if (!in) return TIDYPOOL_REAL(sched_yield)();
  in->reach({.what = &yields});
  return 0;
}

}  // namespace tidypool::scheduler
