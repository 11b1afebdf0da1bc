// The speed of each switch, memory over a million schedules, and the cost of exhaustion. Times are
// the searching process's processor time, which other load distorts least.

#include <sys/resource.h>

#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <mutex>

#include "proptests/scheduler/bench/bodies.hpp"
#include "proptests/scheduler/runtime/run_log.hpp"

namespace {

using namespace tidypool;

double childrens_seconds() {
  rusage used{};
  getrusage(RUSAGE_CHILDREN, &used);
  const auto seconds = [](timeval time) {
    return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) / 1e6;
  };
  return seconds(used.ru_utime) + seconds(used.ru_stime);
}

struct cost {
  double schedules;
  double seconds;
};

cost measure(const std::function<void()>& body, const check::settings& settings) {
  const double before = childrens_seconds();
  const check::report report = check::explore(body, settings);
  if (!report.passed()) {
    std::cerr << report;
    std::exit(1);
  }
  return {static_cast<double>(report.schedules), childrens_seconds() - before};
}

/// Three threads take a mutex twice each.
void take_turns() {
  std::mutex mutex;
  const auto take_twice = [&] {
    for (int count = 0; count < 2; ++count) const std::lock_guard held(mutex);
  };
  const std::jthread first(take_twice), second(take_twice);
  take_twice();
}

void take_turns_and_write_a_global() {
  static volatile int runs = 0;
  runs = runs + 1;
  take_turns();
}

void compare_switches(const char* name, void (*body)()) {
  const auto rate = [&](check::thread_switch how, std::uint64_t schedules) {
    const cost took = measure(body, {.schedules = schedules, .thread_switch = how});
    return took.schedules / took.seconds;
  };
  const double baton = rate(check::thread_switch::baton, 5'000);
  const double fibers = rate(check::thread_switch::fibers, 200'000);
  std::printf("%s, schedules a second: baton %.0f, fibers %.0f, ratio %.1f\n", name, baton, fibers,
              fibers / baton);
}

void watch_memory() {
  struct readings {
    std::uint64_t count;
    long early, late;
  };
  constexpr std::uint64_t schedules = 1'000'000;
  const auto peak = scheduler::make_shared_memory<readings>();
  const auto body = [&] {
    scheduler::submit_against_shutdown();
    const std::uint64_t count = ++peak->count;
    if (count != schedules / 100 && count != schedules) return;
    rusage used{};
    getrusage(RUSAGE_SELF, &used);
    (count == schedules ? peak->late : peak->early) = used.ru_maxrss;
  };
  measure(body, {.schedules = schedules});
  std::printf("peak memory: %ld KiB after 10,000 schedules, %ld KiB after 1,000,000\n", peak->early,
              peak->late);
}

void exhaust(const char* name, void (*body)()) {
  const auto by = [&](check::reduction reduction) {
    return measure(body, {.schedules = 100'000'000,
                          .strategy = check::strategy::exhaustive,
                          .reduction = reduction});
  };
  const cost reduced = by(check::reduction::always);
  const cost full = by(check::reduction::never);
  std::printf(
      "%s, exhausted within 2 preemptions: %.0f schedules in %.2f s, unreduced %.0f in %.2f s\n",
      name, reduced.schedules, reduced.seconds, full.schedules, full.seconds);
}

}  // namespace

int main() {
  compare_switches("mutex", take_turns);
  compare_switches("mutex and a global", take_turns_and_write_a_global);
  compare_switches("pool", scheduler::submit_against_shutdown);
  watch_memory();
  exhaust("shutdown", scheduler::submit_against_shutdown);
  exhaust("shutdown_now", scheduler::submit_against_shutdown_now);
}
