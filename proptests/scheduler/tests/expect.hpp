#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <functional>
#include <mutex>
#include <string>
#include <thread>
#include <tidypool/check.hpp>
#include <vector>

#include "proptests/scheduler/patching/patches.hpp"
#include "proptests/scheduler/runtime/real.hpp"
#include "proptests/scheduler/runtime/sanitizer.hpp"
#include "proptests/scheduler/search.hpp"

namespace tidypool::scheduler {

using check::require;
using reports::advice, reports::reason, reports::stance, reports::step_kind;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using namespace std::chrono_literals;

// These tests count steps and schedules, which must be the same on every processor.
#ifndef TIDYPOOL_TESTS_PATCHES
inline const bool patches_nothing = (patching::leave_alone(""), true);
#endif

using program = std::function<void()>;

/// Runs `part(0)` on this thread, and `part(1)` and so on, up to `count - 1`, on one thread each.
inline void on_threads(unsigned count, const std::function<void(unsigned)>& part) {
  std::vector<std::jthread> others;
  for (unsigned number = 1; number < count; ++number) others.emplace_back(std::cref(part), number);
  part(0);
}

template <class Lock = std::lock_guard<std::mutex>, class Action>
auto holding(typename Lock::mutex_type& mutex, Action action) {
  const Lock held(mutex);
  return action();
}

/// Three scheduling points that no other thread has a part in.
inline void use_own_mutex() {
  std::mutex own;
  const std::lock_guard held(own);
}

inline result search_of(const program& body, const check::settings& settings) {
  return search({.body = [&](std::string_view) { body(); }}, settings);
}

/// Passes on both switches. Under a sanitizer or an emulator each schedule costs a process.
inline void expect_pass(const program& body, check::settings settings = {}) {
  const std::uint64_t most = is_emulated() ? 6 : sanitizer::present() ? 24 : 400;
  settings.schedules = std::min(settings.schedules, most);
  const check::report fast = check::explore(body, settings);
  EXPECT_TRUE(fast.passed()) << fast;
  EXPECT_EQ(fast.schedules, settings.schedules);
  if (is_emulated()) return;  // That was the baton.
  settings.schedules = 8;
  settings.thread_switch = check::thread_switch::baton;
  const check::report portable = check::explore(body, settings);
  EXPECT_TRUE(portable.passed()) << portable;
}

/// Fails in that way, and again from its token: on the other switch, unless it takes too long.
inline finding expect_failure(const std::string& broken, const program& body,
                              const check::settings& settings = {}) {
  const result all = search_of(body, settings);
  EXPECT_EQ(all.verdict(), check::verdict::fail) << all;
  EXPECT_THAT(all.broken(), ElementsAre(broken)) << all;
  if (all.passed()) return {};
  const finding& found = all.findings.front();
  const check::report again =
      check::explore(body, {.replay = found.token,
                            .step_limit = settings.step_limit,
                            .thread_switch = found.broken == std::vector<std::string>{"livelock"}
                                                 ? check::thread_switch::fibers
                                                 : check::thread_switch::baton});
  EXPECT_EQ(again.broken, found.broken) << again;
  EXPECT_EQ(again.token, found.token);
  return found;
}

inline std::string text_of(const finding& one) { return as_report(result{{one}}).text; }

/// The steps of that kind, each as "thread A locks mutex".
inline std::vector<std::string> steps_of(const finding& found, step_kind wanted) {
  std::vector<std::string> all;
  for (const auto& [kind, deed] : found.trace.steps) {
    if (kind == wanted) all.push_back(found.trace.threads.at(deed.thread) + ' ' + deed.text);
  }
  return all;
}

/// The same for the threads that end up so.
inline std::vector<std::string> threads_that(stance wanted, const finding& found) {
  std::vector<std::string> all;
  for (const auto& [how, deed] : found.trace.ending) {
    if (how == wanted) all.push_back(found.trace.threads.at(deed.thread) + ' ' + deed.text);
  }
  return all;
}

}  // namespace tidypool::scheduler
