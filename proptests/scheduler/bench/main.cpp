// The speed of each switch and of Relacy, memory over a million schedules, and the cost of
// exhaustion.

#include <cstdio>
#include <filesystem>
#include <mutex>

#include "proptests/base/text.hpp"
#include "proptests/scheduler/bench/bodies.hpp"
#include "proptests/scheduler/bench/measure.hpp"
#include "proptests/scheduler/runtime/shared_memory.hpp"
#include "proptests/scheduler/tests/shell.hpp"

namespace {

using namespace tidypool;
using namespace tidypool::scheduler;

/// Three threads take a mutex twice each.
template <class Thread = std::thread>
void take_turns() {
  std::mutex mutex;
  const auto take_twice = [&] {
    for (int count = 0; count < 2; ++count) const std::lock_guard held(mutex);
  };
  Thread first(take_twice), second(take_twice);
  take_twice();
  first.join(), second.join();
}

void take_turns_and_write_a_global() {
  static volatile int runs = 0;
  runs = runs + 1;
  take_turns();
}

double compare_switches(const char* name, void (*body)()) {
  const double baton =
      rate_of(body, {.schedules = 5'000, .thread_switch = check::thread_switch::baton});
  const double fibers = rate_of(body);
  std::printf("%s, schedules a second: baton %.0f, fibers %.0f, ratio %.1f\n", name, baton, fibers,
              fibers / baton);
  return fibers;
}

/// The number that a program beside this one prints.
double rate_by(const std::string& command) {
  const auto folder = std::filesystem::read_symlink("/proc/self/exe").parent_path();
  return std::stod(shell(text::for_shell({folder}) + '/' + command).text);
}

void watch_memory() {
  struct readings {
    std::uint64_t count;
    long early, late;
  };
  constexpr std::uint64_t schedules = 1'000'000;
  const auto peak = make_shared_memory<readings>();
  const auto body = [&] {
    submit_against_shutdown();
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
  const double mutex = compare_switches("mutex", take_turns);
  const double global = compare_switches("mutex and a global", take_turns_and_write_a_global);
  const double pool = compare_switches("pool", submit_against_shutdown);
  const double relacy = rate_by("relacy_bench"), watched = rate_by("memory_bench rate");
  std::printf("mutex in Relacy %.0f, pool with MEMORY %.0f, an empty body %.0f\n", relacy, watched,
              rate_of([] {}));
  std::printf("ratios: mutex/Relacy %.2f, global/mutex %.2f, pool/mutex %.2f, MEMORY/pool %.2f\n",
              mutex / relacy, global / mutex, pool / mutex, watched / pool);
  std::printf("mutex on std::jthread, whose locked instructions are steps too: %.0f\n",
              rate_of(take_turns<std::jthread>));
  watch_memory();
  exhaust("shutdown", submit_against_shutdown);
  exhaust("shutdown_now", submit_against_shutdown_now);
}
