#pragma once

// The one table of calls. Files, reports, executors and the strict search all read it.

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "models/rule.hpp"

namespace tidypool::harness {

enum class op : std::uint8_t {
  submit,
  finish,  // Lets a task of a scenario end.
  remove,
  expire,  // Lets the keep-alive of a scenario pass.
  set_core_size,
  set_max_size,
  set_core_timeout,
  prestart_one,
  prestart_all,
  shutdown,
  shutdown_now,
  resize,
  interrupt,
  wait_idle,
  await_termination,
  set_starts_fail,
  try_submit,  // No policy and no wait for room.
  cancel,      // As remove, but may also succeed on a task that has already left the pool unrun.
  close,       // The whole of a destructor that finishes subtasks.
  shutdown_within,
  set_keep_alive,
  stats,
  operation,  // One of a subject's own.
  // The rest ask nothing of an executor.
  get,      // Waits for a future: a thread for ever, and a task for a tick.
  wait_at,  // A gate that nobody opens is opened when nothing else can happen.
  open,
  sleep,
  await_tasks,  // Waits for the accepted tasks to end.
  poll,         // These three are for tasks.
  interrupt_self,
  throw_error,
  foreign,  // An extension that only some driver knows.
};

enum class takes : std::uint8_t { nothing, task, size, flag, sizes, limit, gate };
enum class gives : std::uint8_t { nothing, answer, whether, number, tasks };

/// The files that may name a call.
enum usage : std::uint8_t { unwritten = 0, in_history = 1, in_format_1 = 2, in_extension = 4 };

struct call_info {
  op id;
  std::string_view name;
  harness::takes takes;
  harness::gives gives = gives::nothing;
  unsigned usage = unwritten;
  /// The model's rule for it. `submit_queues` stands for whichever rule a submit meets.
  std::optional<model::rule> rule{};
};

inline constexpr auto calls = [] {
  using model::rule;
  constexpr unsigned standard = in_history | in_format_1, extended = in_history | in_extension;
  // clang-format off
  return std::to_array<call_info>({
    {op::submit,            "submit",            takes::task,    gives::answer,  standard,   rule::submit_queues},
    {op::finish,            "finish",            takes::task,    gives::nothing, standard,   rule::finish},
    {op::remove,            "remove",            takes::task,    gives::whether, standard,   rule::remove},
    {op::expire,            "expire",            takes::nothing, gives::nothing, standard,   rule::retire_expired},
    {op::set_core_size,     "set_core_size",     takes::size,    gives::nothing, standard,   rule::resize},
    {op::set_max_size,      "set_max_size",      takes::size,    gives::nothing, standard,   rule::resize},
    {op::set_core_timeout,  "set_core_timeout",  takes::flag,    gives::nothing, standard,   rule::set_core_timeout},
    {op::prestart_one,      "prestart_one",      takes::nothing, gives::whether, standard,   rule::prestart},
    {op::prestart_all,      "prestart_all",      takes::nothing, gives::number,  standard,   rule::prestart},
    {op::shutdown,          "shutdown",          takes::nothing, gives::nothing, standard,   rule::shutdown},
    {op::shutdown_now,      "shutdown_now",      takes::nothing, gives::tasks,   standard,   rule::shutdown_now},
    {op::resize,            "resize",            takes::sizes,   gives::nothing, extended,   rule::resize},
    {op::interrupt,         "interrupt",         takes::task,    gives::whether, extended,   rule::interrupt},
    {op::wait_idle,         "wait_idle",         takes::limit,   gives::whether, extended,   rule::wait_idle},
    {op::await_termination, "await_termination", takes::limit,   gives::whether, extended,   rule::await_termination},
    {op::set_starts_fail,   "set_starts_fail",   takes::flag,    gives::nothing, in_extension},
    {op::try_submit,        "try_submit",        takes::task,    gives::answer,  in_history, rule::submit_queues},
    {op::cancel,            "cancel",            takes::task,    gives::whether, in_history, rule::remove},
    {op::close,             "close",             takes::nothing, gives::nothing, in_history, rule::close},
    {op::shutdown_within,   "shutdown_within",   takes::limit,   gives::tasks},
    {op::set_keep_alive,    "set_keep_alive",    takes::limit},
    {op::stats,             "stats",             takes::nothing},
    {op::operation,         "operation",         takes::nothing},
    {op::get,               "get",               takes::task},
    {op::wait_at,           "wait_at",           takes::gate},
    {op::open,              "open",              takes::gate},
    {op::sleep,             "sleep",             takes::limit},
    {op::await_tasks,       "await tasks",       takes::nothing},
    {op::poll,              "poll",              takes::nothing},
    {op::interrupt_self,    "interrupt_self",    takes::nothing},
    {op::throw_error,       "throw",             takes::nothing},
    {op::foreign,           "foreign",           takes::nothing},
  });
  // clang-format on
}();

constexpr const call_info& info(op o) { return calls.at(static_cast<std::size_t>(o)); }
constexpr std::string_view name(op o) { return info(o).name; }
constexpr bool is_standard(op o) { return (info(o).usage & in_format_1) != 0; }
constexpr bool submits(op o) { return info(o).gives == gives::answer; }
constexpr bool changes_sizes(op o) {
  return info(o).rule == model::rule::resize || info(o).rule == model::rule::set_core_timeout;
}
constexpr bool shuts_down(op o) {
  return o == op::shutdown || o == op::shutdown_now || o == op::close;
}

/// The names of the calls that have any of these usages.
inline std::vector<std::string_view> call_names(unsigned usage) {
  std::vector<std::string_view> names;
  for (const call_info& each : calls) {
    if ((each.usage & usage) != 0) names.push_back(each.name);
  }
  return names;
}
constexpr op call_named(std::string_view name) {
  return std::ranges::find(calls, name, &call_info::name)->id;
}

static_assert(calls.back().id == op::foreign &&
                  std::ranges::all_of(calls, [](auto& c) { return &info(c.id) == &c; }),
              "the table needs a row for each op, in the order of the enumeration");
static_assert(std::ranges::all_of(calls, [](auto& c) { return c.rule || !(c.usage & in_history); }),
              "a call that histories log needs a rule");
static_assert(std::ranges::all_of(model::rules,
                                  [](auto& r) {
                                    return r.kind != model::rule_kind::call ||
                                           std::ranges::count(calls, r.id, &call_info::rule) > 0;
                                  }),
              "a rule of the kind `call` needs a row in the table");

enum class result : std::uint8_t {
  none,  // The call has no result, or it is a number or a list.
  accepted,
  rejected,
  ran_in_caller,
  discarded,
  error,  // The call threw: no thread was to be had, say, or a size was not valid.
  yes,
  no,
};

inline constexpr auto result_names = std::to_array<std::string_view>(
    {"", "accepted", "rejected", "ran_in_caller", "discarded", "error", "true", "false"});

constexpr std::string_view name(result r) { return result_names[static_cast<std::size_t>(r)]; }

}  // namespace tidypool::harness
