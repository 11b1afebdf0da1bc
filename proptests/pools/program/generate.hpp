#pragma once

// Concurrent programs, each of which ends on a sound executor. scenarios.hpp has those of one
// thread.

#include <functional>

#include "proptests/pools/program/abilities.hpp"

namespace tidypool::harness {

/// The source of every random choice: a number from 0 up to, and not including, its argument.
/// Smaller numbers give simpler programs.
using dice = std::function<count(count)>;

/// The same on every machine, as the standard's distributions are not.
dice seeded_dice(std::uint64_t number);

inline constexpr int pool_threads = 3, pool_tasks = 8, pool_gates = 3, pool_workers = 3;

/// For the shipped pool, within the sizes above. It may wait for good unless it is directed.
program pool_program(const dice&, bool finishes_subtasks = false);

/// From this number on, one of the pool's programs in eight has `finish_subtasks`.
inline constexpr std::uint64_t first_with_subtasks = std::uint64_t{1} << 57;
program numbered_pool_program(std::uint64_t number);

/// For real threads: three of that many calls each, which end with no help. It keeps within the
/// calls and the configurations that the executor allows, of which there must be one.
program storm_program(const abilities&, int calls_each, const dice&);

/// One thread submits two tasks, while another calls `closing`.
program two_task_program(op closing, count workers = 2, bool warm = false);

inline constexpr count usual_workers = 3, most_workers = 8, longest_burst = 1100;

/// From this number up to twice it, a subject's programs are long bursts.
inline constexpr std::uint64_t first_with_bursts = std::uint64_t{1} << 61;
/// From this number on a subject's programs have onlookers, if it has room for them.
inline constexpr std::uint64_t first_with_onlookers = std::uint64_t{1} << 63;

/// For a C++ subject. The main thread makes the pool, is the first of the threads, joins the
/// others, takes the steps of `afterwards` and destroys the pool. Tasks are numbered as they come.
program subject_program(const abilities&, std::uint64_t number);

/// A few that are small enough to exhaust.
std::vector<program> small_subject_programs(const abilities&);

/// Whether its task may need another worker's help to end: a full queue can block a parent's
/// submit.
bool ties_up_worker(const step&);

/// Whether a sound subject is sure to get through it: one worker is never tied up, no operation
/// meets a shutdown, and a wait for termination has a shutdown coming.
bool is_fair(const program&);

/// Whether it keeps to the subject's calls and contract.
bool suits(const program&, const abilities&);

/// The threads that shut the pool down while others may run.
std::set<int> closers_of(const program&);

/// Whether a thread waits for termination beside the one that shuts the pool down.
bool has_onlooker(const program&);
bool has_room_for_onlookers(const abilities&);

}  // namespace tidypool::harness
