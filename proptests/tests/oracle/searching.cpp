#include "proptests/tests/oracle/searching.hpp"

#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "proptests/scheduler/runtime/sanitizer.hpp"
#include "proptests/scheduler/runtime/shared_memory.hpp"
#include "proptests/scheduler/search.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" {
void __tsan_acquire(void*);
void __tsan_release(void*);
void AnnotateIgnoreWritesBegin(const char*, int);
void AnnotateIgnoreWritesEnd(const char*, int);
}
// NOLINTEND(bugprone-reserved-identifier)

namespace tidypool::reality {
namespace {

/// What the schedules' processes bring back.
struct harvest {
  bool has(std::uint64_t outcome) const { return std::ranges::count(seen.view(), outcome) != 0; }

  scheduler::fixed_list<std::uint64_t, 1 << 10> seen;
  std::uint64_t schedules;
  bool has_enough;
};

/// What a scheduler would do that got signals, files or forks wrong.
void get_the_kernel_wrong(std::string_view fault, const step& next) {
  if (fault == "loses_signals" && next.text.starts_with("takes a signal")) {
    sigset_t any;
    sigfillset(&any);
    const timespec at_once{};
    sigtimedwait(&any, nullptr, &at_once);
  } else if (fault == "rewinds_files") {
    const scheduler::bookkeeping unseen(nullptr);
    for (int file = STDERR_FILENO + 1; file < 32; ++file) lseek(file, 0, SEEK_SET);
  } else if (fault == "skips_children") {
    pthread_atfork(nullptr, nullptr, [] { _exit(0); });
  }
}

program::wrapper wrapper_for(const program& code, const search_plan& plan) {
  static char all, never_acquired;
  const bool orders_all = plan.planted_fault == "orders_all",
             looks_away = plan.planted_fault == "looks_away";
  return [=, &code, events = plan.extra_events, fault = plan.planted_fault](
             std::size_t thread, const step& next, actor& self) {
    const bool is_first = &next == code.threads[thread].data();
    for (unsigned count = 0; is_first && count < events; ++count) __tsan_release(&never_acquired);
    get_the_kernel_wrong(fault, next);
    if (orders_all) __tsan_acquire(&all);
    if (looks_away) AnnotateIgnoreWritesBegin("", 0);
    next.act(self);
    if (looks_away) AnnotateIgnoreWritesEnd("", 0);
    if (orders_all) __tsan_release(&all);
  };
}

}  // namespace

sighting search(const program& code, const search_plan& plan) {
  const auto found = scheduler::make_shared_memory<harvest>();
  const program::wrapper around = wrapper_for(code, plan);
  const auto body = [&](std::string_view) {
    const std::uint64_t outcome = code.run(around);
    if (!found->has(outcome)) found->seen.add(outcome);
    ++found->schedules;
    if (plan.enough == nullptr) return;
    found->has_enough =
        std::ranges::all_of(*plan.enough, [&](auto one) { return found->has(one); });
    if (found->has_enough) scheduler::give_up(reports::reason::incomplete, "it has shown enough");
  };
  // The atomics that are not instrumented keep the record, and must order nothing.
  const scheduler::result result = scheduler::search({.body = body, .shows_places = false},
                                                     {.schedules = 2'000'000,
                                                      .strategy = check::strategy::exhaustive,
                                                      .preemptions = plan.preemptions,
                                                      .reduction = check::reduction::always,
                                                      .shrink = false,
                                                      .memory = plan.memory,
                                                      .inline_atomics = false});
  schedules_searched += found->schedules;

  // A sanitizer's report is a crash. Nothing else in a generated program can crash.
  const auto is_race = [](const std::string& kind) {
    return kind == "data_race" || kind == "use_after_free" || kind == "crash";
  };
  sighting shown{.is_made = true,
                 .race = std::ranges::any_of(result.broken(), is_race),
                 .seen = {found->seen.view().begin(), found->seen.view().end()}};
  // Under the sanitizer a child is not followed, so a thread may spin for as long as it takes.
  if (result.why() == reports::reason::not_deterministic && scheduler::sanitizer::present() &&
      code.text().find("forks") != std::string::npos)
    return {};
  shown.went_wrong = !shown.race && !result.exhausted && !found->has_enough;
  if (shown.went_wrong || (shown.race && code.is_race_free)) std::cerr << result;
  return shown;
}

}  // namespace tidypool::reality
