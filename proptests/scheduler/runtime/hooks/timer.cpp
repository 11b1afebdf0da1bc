// alarm, setitimer and POSIX timers. Those that count processor time stay real.

#include <sys/time.h>

#include <csignal>
#include <ctime>

#include "proptests/scheduler/runtime/kernel/models.hpp"

namespace tidypool::scheduler {
namespace {

constexpr action sets_timer{.code = op::signal, .does = "sets a timer"};

timespec finer(timeval time) { return {time.tv_sec, time.tv_usec * microsecond}; }
timeval coarser(timespec time) { return as_timeval(time.tv_sec * second + time.tv_nsec + 999); }

long in_real_time(const entry& in, const system_call& call) {
  in->log().unseen.note(unseen_log::outside);
  in->family.expose();
  return call.make();
}

template <class T>
void store_if_wanted(T* into, const T& value) {
  if (into == nullptr) return;
  sanitizer::show_write(static_cast<const void*>(into), sizeof value);
  *into = value;
}

/// Returns what it was set to, or nothing if the times are not valid.
std::optional<itimerspec> set_timer(const entry& in, signal_timer& timer, const itimerspec& wanted,
                                    bool is_absolute = false) {
  const auto [interval, value] = wanted;
  if (!is_length(&interval) || !is_length(&value)) return std::nullopt;
  in->reach({.what = &sets_timer});
  const itimerspec before = in->timers.setting_of(timer);
  const instant expiry = value.tv_sec == 0 && value.tv_nsec == 0 ? never
                         : is_absolute                           ? deadline_at(timer.clock, &value)
                                                                 : deadline_after(&value);
  in->timers.set(timer, expiry, deadline_after(&interval) - in->clock.now());
  return before;
}

long create_timer(const entry& in, const system_call& call) {
  const auto clock = call.get<clockid_t>(0);
  if (!is_valid(clock, nullptr) && clock != CLOCK_BOOTTIME && clock != CLOCK_TAI) {
    return in_real_time(in, call);
  }
  const auto* const given = call.get<const sigevent*>(1);
  const sigevent how = given != nullptr ? *given : in->timers.alarm_clock().how;
  const bool sends = how.sigev_notify == SIGEV_SIGNAL || how.sigev_notify == SIGEV_THREAD_ID;
  if (sends && !is_signal(how.sigev_signo)) return failure(EINVAL);
  store_if_wanted<timer_t>(call.get<timer_t*>(2), &in->timers.create(clock, how));
  return 0;
}

long set_posix_timer(const entry& in, const system_call& call) {
  signal_timer* const timer = in->timers.find(call.get<timer_t>(0));
  if (timer == nullptr) return call.make();
  const bool is_absolute = (call.get<int>(1) & TIMER_ABSTIME) != 0;
  const auto before = set_timer(in, *timer, *call.get<const itimerspec*>(2), is_absolute);
  if (!before) return failure(EINVAL);
  return store_if_wanted(call.get<itimerspec*>(3), *before), 0;
}

long read_posix_timer(const entry& in, const system_call& call) {
  signal_timer* const timer = in->timers.find(call.get<timer_t>(0));
  if (timer == nullptr) return call.make();
  in->clock.pass_for_a_read();
  return store_if_wanted(call.get<itimerspec*>(1), in->timers.setting_of(*timer)), 0;
}

long count_overruns(const entry& in, const system_call& call) {
  const signal_timer* const timer = in->timers.find(call.get<timer_t>(0));
  return timer == nullptr ? call.make() : timer->overruns;
}

long delete_timer(const entry& in, const system_call& call) {
  signal_timer* const timer = in->timers.find(call.get<timer_t>(0));
  return timer == nullptr ? call.make() : (set_timer(in, *timer, {}), 0);
}

}  // namespace

long models::alarm(const entry& in, const system_call& call) {
  const itimerspec wanted{.it_interval = {}, .it_value = {call.get<unsigned>(0), 0}};
  const timespec left = set_timer(in, in->timers.alarm_clock(), wanted)->it_value;
  const bool rounds_up = left.tv_nsec >= second / 2 || (left.tv_sec == 0 && left.tv_nsec > 0);
  return left.tv_sec + (rounds_up ? 1 : 0);
}

long models::setitimer(const entry& in, const system_call& call) {
  if (call.get<int>(0) != ITIMER_REAL) return in_real_time(in, call);
  const auto* const given = call.get<const itimerval*>(1);
  const auto [interval, value] = given != nullptr ? *given : itimerval{};
  const auto before = set_timer(in, in->timers.alarm_clock(), {finer(interval), finer(value)});
  if (!before) return failure(EINVAL);
  store_if_wanted(call.get<itimerval*>(2),
                  {coarser(before->it_interval), coarser(before->it_value)});
  return 0;
}

long models::getitimer(const entry& in, const system_call& call) {
  if (call.get<int>(0) != ITIMER_REAL) return call.make();
  in->clock.pass_for_a_read();
  const auto [interval, value] = in->timers.setting_of(in->timers.alarm_clock());
  return store_if_wanted(call.get<itimerval*>(1), {coarser(interval), coarser(value)}), 0;
}

TIDYPOOL_CALL(int, alarm, models::alarm)
TIDYPOOL_CALL(int, setitimer, models::setitimer)
TIDYPOOL_CALL(int, getitimer, models::getitimer)
TIDYPOOL_CALL(int, timer_create, create_timer)
TIDYPOOL_CALL(int, timer_settime, set_posix_timer)
TIDYPOOL_CALL(int, timer_gettime, read_posix_timer)
TIDYPOOL_CALL(int, timer_getoverrun, count_overruns)
TIDYPOOL_CALL(int, timer_delete, delete_timer)

}  // namespace tidypool::scheduler
