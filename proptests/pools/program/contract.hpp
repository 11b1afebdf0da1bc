#pragma once

// The fields of a subject's contract by name, and the promises that they add to the model's.

#include <tidypool/check/contract.hpp>

#include "proptests/pools/program/program.hpp"

namespace tidypool::harness {

using check::contract;
using promise_names = std::vector<std::string>;

struct contract_field {
  std::string_view name;
  bool contract::* member;
  std::string_view meaning;
};

// clang-format off
/// The narrowest first.
inline constexpr auto excusing_fields = std::to_array<contract_field>({
    {"background_threads", &contract::background_threads, "idle workers may outlive the destructor"},
    {"no_subtasks_in_destructor", &contract::no_subtasks_in_destructor, "tasks do not submit once the destructor has begun"},
    {"no_submit_after_shutdown", &contract::no_submit_after_shutdown, "nobody submits during or after a shutdown"},
    {"destructor_drops", &contract::destructor_drops, "the destructor may drop tasks that have not started"},
    {"owner_waits", &contract::owner_waits, "only the thread that made the pool may wait or shut it down"},
    {"per_worker_queues", &contract::per_worker_queues, "a task may wait beside an idle worker"},
    {"one_submitter", &contract::one_submitter, "only the thread that made the pool may submit"},
});

/// Tokens hold places in this list.
inline constexpr auto promising_fields = std::to_array<contract_field>({
    {"fifo", &contract::fifo, "one worker starts tasks in order"},
    {"exact_workers", &contract::exact_workers, "no more tasks run at once than there are workers"},
    {"tasks_may_throw", &contract::tasks_may_throw, "tasks that throw"},
    {"releases_tasks", &contract::releases_tasks, "a task is destroyed before a wait for it returns"},
    {"task_destructors_may_submit", &contract::task_destructors_may_submit, "tasks whose destructors submit"},
    {"shutdowns_may_overlap", &contract::shutdowns_may_overlap, "shutdowns from several threads at once"},
    {"many_workers", &contract::many_workers, "up to 8 workers"},
    {"survives_failed_starts", &contract::survives_failed_starts, "threads that cannot be made"},
});
// clang-format on

/// The model's promises, and then those that only a contract makes.
const promise_names& all_promises();

/// The number below 64 that stands for a promise in tokens and tallies.
std::optional<unsigned> number_of_promise(std::string_view name);
std::string_view promise_numbered(unsigned);

/// The promises that an executor must make if it is to be given this program.
contract relied_on_by(const program&);

/// Whether only the pool's owner may take the step, under `owner_waits`.
bool is_for_the_owner(const step&);

/// The excusing fields under which no executor is given it.
contract ruling_out(const program&);

}  // namespace tidypool::harness
