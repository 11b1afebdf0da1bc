#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace tidypool::model {

enum class run_state { running, shutdown, stop, tidying, terminated };

// `handler` stands for a function of the user's, which is given the task in every run state.
enum class policy { abort, caller_runs, discard, discard_oldest, block, handler };

// Where a task is. The first four are stations on its way, and the others are ends.
enum class place {
  submitter,   // Its submit is not decided yet.
  first_task,  // A starting worker holds it.
  queue,
  running,  // A busy worker holds it.
  finished,
  handed_back,
  removed,
  evicted,  // Accepted, then discarded by discard_oldest.
  rejected,
  discarded,
  ran_in_caller,
  start_failed,  // Its submitter got the thread factory's exception.
};

inline constexpr auto run_state_names =
    std::to_array<std::string_view>({"RUNNING", "SHUTDOWN", "STOP", "TIDYING", "TERMINATED"});
inline constexpr auto policy_names = std::to_array<std::string_view>(
    {"abort", "caller_runs", "discard", "discard_oldest", "block", "handler"});
inline constexpr auto place_names = std::to_array<std::string_view>(
    {"submitter", "first_task", "queue", "running", "finished", "handed_back", "removed", "evicted",
     "rejected", "discarded", "ran_in_caller", "start_failed"});

constexpr std::string_view name(run_state s) { return run_state_names[std::size_t(s)]; }
constexpr std::string_view name(policy p) { return policy_names[std::size_t(p)]; }
constexpr std::string_view name(place p) { return place_names[std::size_t(p)]; }

// The places whose tasks the pool holds.
inline constexpr std::array held_places = {place::first_task, place::queue, place::running};

constexpr bool is_held(place at) { return held_places.front() <= at && at <= held_places.back(); }
constexpr std::size_t held_index(place at) { return std::size_t(at) - std::size_t(held_places[0]); }

using count = std::int64_t;

// What a new pool is given. Value<T> is T itself in the oracle, and a Z3 term that stands for any T
// in the proof.
template <template <class> class Value>
struct basic_config {
  Value<count> core_size{};
  Value<count> max_size{};
  Value<bool> bounded{};
  Value<count> capacity{};  // Means nothing unless `bounded`.
  Value<policy> on_reject{};
  Value<bool> core_timeout{};
  Value<bool> grow_first{};
  Value<bool> finish_subtasks{};

  bool operator==(const basic_config&) const = default;
};

// The pool's state, but for its tasks.
template <template <class> class Value>
struct variables : basic_config<Value> {
  Value<run_state> state{};
  Value<count> starting{};  // Workers whose slot is reserved and whose thread is being made.
  Value<count> idle{};
  Value<count> busy{};
  Value<count> hooks{};  // Calls of on_shutdown and on_thread_exit that have yet to return.
  Value<count> completed{};
  Value<count> terminated_calls{};
  Value<bool> closing{};  // It is the destructor that keeps the pool in SHUTDOWN.

  Value<count> live() const { return idle + busy; }
  Value<count> workers() const { return starting + live(); }

  bool operator==(const variables&) const = default;
};

// Calls visit(name, field of each state...) for the variables and the `sizes` of states that count
// their tasks. The proof refuses a list that leaves a field out.
inline constexpr auto for_each_variable = [](auto visit, auto&... s) {
  visit("core_size", s.core_size...);
  visit("max_size", s.max_size...);
  visit("bounded", s.bounded...);
  visit("capacity", s.capacity...);
  visit("on_reject", s.on_reject...);
  visit("core_timeout", s.core_timeout...);
  visit("grow_first", s.grow_first...);
  visit("finish_subtasks", s.finish_subtasks...);
  visit("state", s.state...);
  visit("starting", s.starting...);
  visit("idle", s.idle...);
  visit("busy", s.busy...);
  visit("hooks", s.hooks...);
  visit("completed", s.completed...);
  visit("terminated_calls", s.terminated_calls...);
  visit("closing", s.closing...);
  for (const place at : held_places) {
    visit("size." + std::string(name(at)), s.sizes[held_index(at)]...);
  }
};

// What a step is given. Each rule reads only the fields that concern it.
template <template <class> class Value, class Task>
struct basic_arguments {
  Task task{};
  Value<count> core_size{};    // resize
  Value<count> max_size{};     // resize
  Value<bool> core_timeout{};  // set_core_timeout
  // A submit, and the failure of its start: one of the pool's running tasks made the call.
  Value<bool> subtask{};
  Value<bool> trying{};  // A submit: the call is try_submit.
  Value<bool> wedged{};  // A subtask's submit: the task of every other worker is waiting for room.
};

// The rules' `if`, which a term cannot have. The proof overloads it.
template <class T>
constexpr T choose(bool condition, T yes, T no) {
  return condition ? yes : no;
}

constexpr count one_if(bool condition) { return condition ? 1 : 0; }

}  // namespace tidypool::model
