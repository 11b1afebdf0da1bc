// What an executor did under concurrency: its events, in real-time order. See docs/histories.md.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "models/pool.hpp"
#include "proptests/pools/program/call.hpp"

namespace tidypool::history {

using harness::gives, harness::op, harness::result, harness::takes;

// Tasks and threads are small numbers, since the checks index tables by them.
using id = std::uint32_t;
inline constexpr id nobody = ~id{0};

enum class kind : std::uint8_t {
  call,
  ret,
  start,
  end,
  interrupted,
  dropped,
  terminated,
  quiescent
};

// As the file format spells them, in the order of the enumeration.
inline constexpr auto kind_names = std::to_array<std::string_view>(
    {"call", "return", "start", "end", "interrupted", "dropped", "terminated", "quiescent"});

constexpr std::string_view name(kind k) { return kind_names[static_cast<std::size_t>(k)]; }

constexpr bool refusal(result r) {
  return r == result::rejected || r == result::discarded || r == result::error;
}
// Of a wait. One with no time limit need give no result.
constexpr bool success(result r) { return r == result::yes || r == result::none; }

struct event {
  history::kind kind = kind::call;
  harness::op op = op::submit;            // Of a call or a return.
  harness::result result = result::none;  // Of a return.
  bool periodic = false;                  // Of a submit.
  bool out_of_resources = false;          // Of a submit's return, whose result is `error`.
  id thread = nobody;
  id task = nobody;  // A return need not repeat the task of its call.
  // A setter's value, resize's core size, prestart_all's count, the workers at `terminated`, or
  // the place in `record::lists` of what shutdown_now handed back. Negative: not given.
  // On `finish`, 1 says that the task is to interrupt itself.
  std::int32_t value = -1;
  std::int32_t max_size = -1;  // Of a call to resize.
  std::uint32_t line = 0;      // In the file that it was read from.
};

struct record {
  std::optional<model::config> config{};  // Only the strict search needs it.
  bool hook = false;                      // The executor logs `terminated`.
  bool interrupts = false;  // A task that was interrupted always logs so before its end.
  std::vector<event> events{};
  std::vector<std::vector<id>> lists{};
  // Ids past the end of these are shown as numbers.
  std::vector<std::string> thread_names{}, task_names{};
  std::vector<std::string> times{};  // As the file spells them, by event. It may end early.

  bool partial = false;        // A slice of a longer run. The rest is for those alone.
  std::uint32_t inferred = 0;  // The first so many events were not logged: see slice.hpp.
  std::vector<std::uint64_t> torn_lines{};  // Cut in two, and so passed over.

  // None of these locks.
  void call(id thread, op what, id task = nobody) {
    events.push_back({.kind = kind::call, .op = what, .thread = thread, .task = task});
  }
  void ret(id thread, op what, result outcome = result::none) {
    events.push_back({.kind = kind::ret, .op = what, .result = outcome, .thread = thread});
  }
  // The return of shutdown_now. A plain ret() says that the executor drops its queue unseen.
  void hand_back(id thread, std::vector<id> tasks);
  void start(id thread, id task) { add(kind::start, thread, task); }
  void end(id thread, id task) { add(kind::end, thread, task); }
  void interrupted(id task) { add(kind::interrupted, nobody, task); }
  void dropped(id task) { add(kind::dropped, nobody, task); }
  void terminated(std::int32_t workers = -1) {
    events.push_back({.kind = kind::terminated, .value = workers});
  }
  void quiescent() { add(kind::quiescent, nobody, nobody); }

  std::span<const id> handed_back(const event& returned) const;
  std::string thread_name(id thread) const;
  std::string task_name(id task) const;
  // The line that the event was read from, or else the one that write_jsonl gives it. 0 if it
  // was inferred.
  std::size_t line_of(std::size_t index) const;
  std::string line_name(std::size_t index) const;  // "12", or "earlier".
  std::string time_of(std::size_t index) const { return index < times.size() ? times[index] : ""; }

 private:
  void add(kind what, id thread, id task) {
    events.push_back({.kind = what, .thread = thread, .task = task});
  }
};

}  // namespace tidypool::history
