#pragma once

// What an executor is asked to do: a configuration, and the steps of each thread and task.

#include <chrono>
#include <map>
#include <string>
#include <variant>
#include <vector>

#include "models/pool.hpp"
#include "proptests/pools/program/call.hpp"

namespace tidypool::harness {

using model::count;
using task = model::task;
using tasks = std::vector<task>;

using time_limit = std::optional<std::chrono::microseconds>;  // Unset: for ever.
/// Under the scheduler every sleep and timed wait is this long, so that they all race each other.
inline constexpr std::chrono::milliseconds tick{2};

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

constexpr std::string_view name(ending e) { return ending_names[static_cast<std::size_t>(e)]; }
constexpr std::string_view name(field f) { return field_names[static_cast<std::size_t>(f)]; }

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
  bool futures = false;      // Every task is submitted for a future, which `interrupt` needs.
  bool own_factory = false;  // Threads come from a factory, which `set_starts_fail` needs.
  std::map<std::string, std::string> foreign{};  // Options that only some driver knows, as JSON.
  // No file holds the rest.
  time_limit keep_alive{};
  std::uint32_t failing_starts = 0;  // If bit n % 32 is set, the factory's call n throws.
                                     // For a subject, any start may fail unless it is 0.
  bool hooks = false;                // on_thread_start, on_thread_exit and on_shutdown are set.
  bool warm = false;                 // The core workers are asleep before the first step.
  bool lingers = false;              // The pool is destroyed at rest, not as the last thread ends.
  bool runs_leftovers = false;       // Whoever is handed a task, by a handler too, runs it.
};

/// The options that extend format 1. A file names one only if it is true.
struct option_flag {
  std::string_view name;
  bool config::* member;
};
inline constexpr auto option_flags = std::to_array<option_flag>({
    {"grow_first", &config::grow_first},
    {"finish_subtasks", &config::finish_subtasks},
    {"futures", &config::futures},
    {"own_factory", &config::own_factory},
});

/// What a task does before it takes any steps of its own.
enum class task_kind : std::uint8_t {
  plain,
  slow,    // Sleeps briefly.
  holder,  // Keeps its worker until the other accepted tasks have started.
  parent,  // Submits another.
  throwing,
  parent_in_destructor,
  burst,  // There are `step::value` of them, which keep their workers while the submits go on.
};

constexpr bool has_child(task_kind k) {
  return k == task_kind::parent || k == task_kind::parent_in_destructor;
}

/// What a submitter asks for.
enum class handle : std::uint8_t { receipt, future, dropped_future };

// Who takes a step. Threads come first, a letter each.
inline constexpr int max_threads = 26;
inline constexpr int afterwards = max_threads;  // The main thread, once it has joined the others.
constexpr int actor_of(task t) { return afterwards + 1 + static_cast<int>(t); }

struct step {
  harness::op op = op::expire;
  harness::task task = 0;
  count value = 0;  // A size, a flag, a gate, the core size of a resize, or a burst's length.
  count max_size = 0;
  time_limit limit{};
  int actor = 0;
  task_kind kind = task_kind::plain;
  harness::handle handle = handle::receipt;
  // The rest is for scenarios, whose tasks wait for their `finish`.
  std::optional<harness::task> parent{};  // A submit: the running task that makes the call.
  bool exits_on_interrupt = true;
  harness::ending ending = ending::by_return;
  std::string foreign{};  // The whole request, as JSON.
  observation expect{};
  std::vector<std::string> unknown_fields{};  // Of `expect`, and so never compared.
};

/// Each actor takes its own steps in order.
struct program {
  std::string name{};
  harness::config config{};
  std::vector<step> steps{};
  std::string origin{};  // "file:line", if it was read.

  bool has(op wanted) const { return std::ranges::count(steps, wanted, &step::op) > 0; }
  bool has_actor(int actor) const { return std::ranges::count(steps, actor, &step::actor) > 0; }
};

/// A program of one thread, each of whose steps says what to expect.
using scenario = program;

/// Changes the configuration as the step would. A size drags the other along, to stay valid.
void apply(const step& setter, config&);

std::string describe(const step&);                 // "resize(1, 2)"
std::string describe_on_pool(const step&);         // "execute(1)"
std::string describe(const program&);              // "core 2, max 2; B: execute(0); C: shutdown()"
std::string describe_for_subject(const program&);  // "2 workers; A: submit; then wait_idle"

}  // namespace tidypool::harness
