#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "models/pool.hpp"

namespace tidypool::lockstep {

using model::count;
using task = model::task;
using tasks = std::vector<task>;

enum class op {
  submit,
  finish,
  remove,
  expire,
  set_core_size,
  set_max_size,
  set_core_timeout,
  prestart_one,
  prestart_all,
  shutdown,
  shutdown_now,
  // Extensions of format 1.
  resize,
  interrupt,
  wait_idle,
  await_termination,
  set_starts_fail,
  // An extension that only some driver knows. It has no entry in `op_names`.
  foreign,
};
inline constexpr auto op_names = std::to_array<std::string_view>(
    {"submit", "finish", "remove", "expire", "set_core_size", "set_max_size", "set_core_timeout",
     "prestart_one", "prestart_all", "shutdown", "shutdown_now", "resize", "interrupt", "wait_idle",
     "await_termination", "set_starts_fail"});

enum class ending { by_return, by_throw, interrupt_self };
inline constexpr auto ending_names =
    std::to_array<std::string_view>({"return", "throw", "interrupt_self"});

enum class field {
  result,
  state,
  workers,
  largest,
  running,
  queued,
  interrupted,
  completed,
  terminated_calls,
  blocked,  // Only under the policy `block`.
};
inline constexpr auto field_names =
    std::to_array<std::string_view>({"result", "state", "workers", "largest", "running", "queued",
                                     "interrupted", "completed", "terminated_calls", "blocked"});

constexpr std::string_view name(op o) { return op_names.at(static_cast<std::size_t>(o)); }
constexpr std::string_view name(ending e) { return ending_names[static_cast<std::size_t>(e)]; }
constexpr std::string_view name(field f) { return field_names[static_cast<std::size_t>(f)]; }

constexpr bool is_extension(op o) { return o > op::shutdown_now; }

constexpr bool names_task(op o) {
  return o == op::submit || o == op::finish || o == op::remove || o == op::interrupt;
}

using reading = std::variant<bool, count, std::string, tasks>;

/// What can be seen of a pool after a step. Any field may be missing.
using observation = std::map<field, reading>;

/// The field's value, or null if it is missing or is not a `T`.
template <class T>
const T* look(const observation& seen, field which) {
  const auto found = seen.find(which);
  return found == seen.end() ? nullptr : std::get_if<T>(&found->second);
}

struct config : model::config {
  bool futures = false;      // Tasks are submitted for a future, which `interrupt` needs.
  bool own_factory = false;  // Threads come from a factory, which `set_starts_fail` needs.
  std::map<std::string, std::string> foreign{};  // Options that only some driver knows, as JSON.
};

struct step {
  lockstep::op op = op::expire;
  lockstep::task task = 0;
  bool exits_on_interrupt = true;               // submit
  lockstep::ending ending = ending::by_return;  // finish
  count core_size = 0;                          // set_core_size, resize
  count max_size = 0;                           // set_max_size, resize
  bool on = false;                              // set_core_timeout, set_starts_fail
  std::string foreign{};                        // The whole request, as JSON.
  observation expect{};
};

struct scenario {
  std::string name{};
  lockstep::config config{};
  std::vector<step> steps{};
  std::string origin{};  // "file:line", if it was read.
};

}  // namespace tidypool::lockstep
